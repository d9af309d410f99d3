"""A query's tables: reading files and databases, and giving their columns SQL's types."""
