"""Trials: ordinary orders that step a little beyond history, to find the saving that it hides."""
