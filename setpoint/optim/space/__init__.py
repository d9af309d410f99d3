"""Where a search may go, and how a point is brought there."""
