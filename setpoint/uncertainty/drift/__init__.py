"""Following a plant through time."""
