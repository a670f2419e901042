"""The lock that serializes access to the process-wide working precision of python-flint."""

from threading import RLock

# Do all ball arithmetic under `with PRECISION_LOCK, ctx.workprec(bits):`. Both context managers are compiled, so unlike
# a wrapper written in Python they cannot be left half entered by a KeyboardInterrupt.
PRECISION_LOCK = RLock()
