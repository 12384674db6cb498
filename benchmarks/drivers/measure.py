"""Runs a command, then prints its seconds and peak megabytes.

This is a process of its own because a child's peak memory starts from its parent's.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\n{time.perf_counter() - start}\n{usage.ru_maxrss / 1024}")
sys.exit(status != 0)
