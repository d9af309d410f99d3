"""Checks of Setpoint on the measured tables, always on groups of rows that it was not trained on."""
