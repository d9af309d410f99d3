"""Why an answer is what it is. Nothing here changes the settings."""
