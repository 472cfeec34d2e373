"""Executors for this machine's cores, or else a cluster's."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

# Starting the processes costs about as much as they save on so many characters of reports.
START_UP = 2_000_000


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> Executor:
    """For compiled kernels, which release the interpreter's lock."""
    return ThreadPoolExecutor(cores())


def or_threads(executor: Executor | None) -> AbstractContextManager[Executor]:
    """A caller's executor is left running."""
    return threads() if executor is None else nullcontext(executor)


def cluster_or(
    local: Callable[[], Executor], scheduler: str | None
) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return local()
    from oncochart.cluster import dask_cluster

    return dask_cluster(scheduler)


def processes() -> Executor:
    """For reading reports. No process starts until there is work for it."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn"), _leave_with_parent)
    pool.start_up = START_UP  # type: ignore[attr-defined]
    return pool


def _leave_with_parent() -> None:
    """A worker holds report text, and would otherwise outlive a job that is killed."""
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
