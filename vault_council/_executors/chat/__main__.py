"""Runs the driver as a program, as its manifest asks."""

import atexit
import gc

from vault_council._executors.chat import main

# Our libraries define many classes, and collecting garbage among them would slow every call.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
main()
