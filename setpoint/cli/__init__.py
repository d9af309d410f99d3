"""The command line. It only parses and prints, and imports the rest when a command runs."""

from setpoint.cli.commands import main

__all__ = ["main"]
