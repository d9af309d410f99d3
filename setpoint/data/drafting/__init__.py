"""`setpoint init`: a first scenario for a table."""
