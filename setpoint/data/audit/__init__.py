"""`setpoint check`: what is odd about a history."""
