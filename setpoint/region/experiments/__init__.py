"""What trials and followed advice show: where they vouch for settings, and where a cliff lies."""
