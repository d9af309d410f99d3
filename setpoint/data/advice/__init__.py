"""Earlier answers, and the rows of history that came of them."""
