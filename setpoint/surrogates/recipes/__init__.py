"""Ways to fit a model. `setpoint.surrogates.registry` names them."""
