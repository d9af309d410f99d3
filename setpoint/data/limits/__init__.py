"""The limits in force for each row: reading them, resolving them, and checking their scale."""
