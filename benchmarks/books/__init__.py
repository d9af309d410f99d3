"""Whole books: totals against exact programs, and the price of a miss against the truth."""
