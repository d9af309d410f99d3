"""From an order to a checked, explained answer, and from a book of orders to a run."""
