"""One pool of threads for both the sparse and the dense work of a fit."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_HUGE_PAGE = 2**21


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as joblib does, but let None mean every core that this process may use."""
    from joblib import cpu_count

    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)
    # joblib, Dask and batch schedulers set this to keep their workers from oversubscribing.
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), int(allowed)) if allowed.isdigit() and int(allowed) else cpu_count()


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs: its idle threads spin, and starve ours.

    The limit is global to the process, so overlapping fits share it and the last one lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_limit_held_by_own_thread())
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


@contextmanager
def _limit_held_by_own_thread() -> Iterator[None]:
    """threadpoolctl lets only the thread that set the limit lift it, and that fit may end first."""
    limit = ExitStack()
    with ThreadPoolExecutor(1, thread_name_prefix="fastca") as keeper:
        try:
            keeper.submit(lambda: limit.enter_context(_blas_libraries().limit(limits=1))).result()
            yield
        finally:
            keeper.submit(limit.close).result()


@cache
def _blas_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_serial_blas = _SerialBlas()


class Team:
    """The calling thread and `size - 1` others. Work is dealt out in a fixed, repeatable way."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = ThreadPoolExecutor(max(size - 1, 1), thread_name_prefix="fastca")
        self._own = threading.local()

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Afterwards the other threads are gone for good, so only a team of one works twice."""
        try:
            with _serial_blas, self._pool:
                yield
        finally:
            self._own.memory = ()

    def scratch(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """Return uninitialised memory, which the calling thread's next request will reuse.

        It starts on a huge page, since the kernels address it at random and would miss the TLB.
        """
        n_bytes = prod(shape) * np.dtype(dtype).itemsize
        if len(getattr(self._own, "memory", ())) < n_bytes:
            self._own.memory = ()  # Freed first, so that the old and the new never coexist.
            raw = np.empty(max(n_bytes, _HUGE_PAGE) + _HUGE_PAGE, np.uint8)
            self._own.memory = raw[-raw.ctypes.data % _HUGE_PAGE :]
        return self._own.memory[:n_bytes].view(dtype).reshape(shape)

    def run(
        self, task: Callable[..., Result], arguments: Iterable[tuple[Any, ...]]
    ) -> list[Result]:
        """Call `task` with each tuple of arguments, side by side."""
        own, *others = arguments
        futures = [self._pool.submit(task, *other) for other in others]
        return [task(*own), *(future.result() for future in futures)]

    def split(self, task: Callable[[int, int], Result], length: int, most: int) -> list[Result]:
        """Call `task(start, stop)` on at most `most` equal parts of range(length)."""
        n_parts = max(min(self.size, most), 1)
        return self.run(task, pairwise(length * part // n_parts for part in range(n_parts + 1)))
