"""A first query for several tables."""
