"""Joins scenarios, surrogates and optimizers: an order becomes a checked, explained recommendation."""

from setpoint.advice.advisor import Advisor

__all__ = ["Advisor"]
