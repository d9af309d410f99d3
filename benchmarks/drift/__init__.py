"""Measures how well, and how cheaply, Setpoint follows a plant through time."""
