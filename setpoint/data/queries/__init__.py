"""Rows from where plants keep them: files and databases, joined by one SQL query."""
