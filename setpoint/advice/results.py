"""Every kind of result that the API returns and the reports draw."""

from setpoint.advice.assessment import Assessment
from setpoint.advice.predictions import Predictions
from setpoint.advice.runs import Run, SideBySide
from setpoint.advice.survey import Survey
from setpoint.advice.tracking import Tracking
from setpoint.advice.training import Training

__all__ = ["Assessment", "Predictions", "Run", "SideBySide", "Survey", "Tracking", "Training"]
