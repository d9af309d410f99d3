"""What came of earlier answers: whether they were followed, whether they passed, and what they saved."""

from setpoint.analyses.monitoring.proof.result import Proof, prove
from setpoint.analyses.monitoring.proof.savings import RealisedSaving

__all__ = ["Proof", "RealisedSaving", "prove"]
