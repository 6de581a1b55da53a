"""Cleans up after a demo that was killed, and so could not.

Its argument is the demo's folder, and its input the ids of the demo's processes. The input ends
only when the demo is gone: one that ends in order stops the keeper first.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress

if __name__ == "__main__":
    for pid in sys.stdin.read().split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
