"""The kinds of outcome: how each is measured, and what that means for fitting it."""
