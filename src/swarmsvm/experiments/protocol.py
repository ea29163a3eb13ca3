"""The clock that both papers' experiments read."""

import time

# A run has one thread to itself, so this is its wall time less any waiting for a busy machine.
clock = time.thread_time
