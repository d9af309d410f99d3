"""Queries on event logs, against the same work in pandas."""
