"""The published methods. docs/studies.md cites each study and lists where we depart from it."""
