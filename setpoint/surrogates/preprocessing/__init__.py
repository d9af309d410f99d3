"""What is done to the rows before a model learns from them."""
