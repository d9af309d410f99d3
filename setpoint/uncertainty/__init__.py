"""How far measurements fall from predictions, and the chance of meeting limits."""
