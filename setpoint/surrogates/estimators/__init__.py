"""Ways to fit a model. `registry.py` names them."""
