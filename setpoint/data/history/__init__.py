"""From the files' rows to a history fit to learn from."""
