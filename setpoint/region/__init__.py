"""Where an order's setpoints may lie, and what history can show there."""
