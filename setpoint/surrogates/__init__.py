"""Models of each outcome: fitted with libraries, scored out of fold, and kept as plain arrays."""
