"""`auto` against every other optimizer here and against other libraries, on equal terms."""
