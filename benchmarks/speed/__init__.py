"""Whole commands, timed beside the usual tools."""
