"""Holds pass probabilities against what was measured, on the measured tables."""
