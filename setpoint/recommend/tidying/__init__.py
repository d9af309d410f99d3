"""From the best point that a search found to the values that are shown."""
