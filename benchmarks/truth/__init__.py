"""Judges recommended setpoints by the true equations of the simulated plants."""
