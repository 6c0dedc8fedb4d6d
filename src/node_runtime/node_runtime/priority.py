"""Real-time scheduling."""

import contextlib
import ctypes
import os
from pathlib import Path

LOCK_PAGES_IN_USE = 1 | 4  # MCL_CURRENT | MCL_ONFAULT
WAKE_UP_LIMIT = "/dev/cpu_dma_latency"  # the kernel heeds a request for as long as it is open


def raise_priority(priority: int, pid: int | None = None) -> bool:
    """For every thread, but not for children; 0 is ordinary scheduling. False if not allowed."""
    if priority and not pid:
        ctypes.CDLL(None).mlockall(LOCK_PAGES_IN_USE)  # if allowed; paging in would stall a tick
    scheduler = (os.SCHED_FIFO if priority else os.SCHED_OTHER) | os.SCHED_RESET_ON_FORK
    try:
        for thread in Path(f"/proc/{pid or os.getpid()}/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setscheduler(int(thread.name), scheduler, os.sched_param(priority))
    except PermissionError:
        return False
    return True


def keep_cores_awake() -> bool:
    """Until this process ends, idle cores poll rather than sleep. False if not allowed."""
    try:
        os.write(os.open(WAKE_UP_LIMIT, os.O_WRONLY), bytes(4))  # 0 microseconds
    except OSError:
        return False
    return True
