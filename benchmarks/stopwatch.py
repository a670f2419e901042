"""Times one task in this process: `python stopwatch.py MODULE TASK WARM_UP INPUT` prints the seconds.

The task first runs on another, tiny input. That loads imports and parser tables, and caches no result.
"""

import sys
import time
from importlib import import_module

if __name__ == "__main__":
    module, name, warm_up, timed = sys.argv[1:]
    task = getattr(import_module(module), name)
    task(warm_up)
    start = time.perf_counter()
    task(timed)
    print(time.perf_counter() - start)
