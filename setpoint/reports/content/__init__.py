"""What is said about each kind of result: one module a kind, each with `summary` and `report`."""
