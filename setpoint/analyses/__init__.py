"""Questions about a fitted plant other than "what should I set?"."""
