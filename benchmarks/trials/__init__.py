"""Trials on simulated plants with narrow practice."""
