"""Python's garbage collector, in the processes that are Setpoint's own."""

import atexit
import gc


def collect_less_often() -> None:
    """Importing and compiling make many objects that last. Going over them takes a tenth of that time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Nor is there any need to go over them on the way out.
