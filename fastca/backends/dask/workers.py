"""Where Dask's tasks run: under a local scheduler, or on a `distributed` cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from weakref import WeakSet

import dask
from dask.base import get_scheduler
from dask.system import CPU_COUNT

from fastca.backends.dask.graphs import Call, Handle, constant, graph_of, later


def workers_for(array: Any) -> "Workers":
    """Return the workers that would compute this Dask array."""
    get = get_scheduler(collections=[array])
    return Cluster(get.__self__) if hasattr(get, "__self__") else Workers(get)


class Workers:
    """A local scheduler. Nothing runs until it is gathered, and then only that is kept."""

    streams = True

    def __init__(self, get: Any) -> None:
        self._get = get

    def threads(self) -> list[str | None]:
        """Return, for each thread, the address of its worker."""
        return [None] * (dask.config.get("num_workers", None) or CPU_COUNT)

    def homes(self, handles: Sequence[Handle]) -> list[str | None]:
        """Return the worker that holds each result, or None if none does."""
        return [None] * len(handles)

    def start(self, calls: Sequence[Call]) -> list[Handle]:
        """Return handles for the results of these calls."""
        return list(calls)

    def submit(
        self, function: Callable[..., Any], *arguments: Any, at: str | None = None
    ) -> Handle:
        """Return a handle for the result of a call, made on the worker `at` if it lives."""
        return later(function, *arguments)

    def hold(self, value: Any, at: str | None = None) -> Handle:
        """Hand a value to the workers, for any number of tasks."""
        return constant(value)

    def keep(self, handles: Sequence[Handle]) -> list[Handle]:
        """Compute now, and return handles to the results in the workers' memory."""
        return [self.hold(value) for value in self.gather(handles)]

    def gather(self, handles: Sequence[Handle]) -> list[Any]:
        return list(self._get(graph_of(handles), [call.key for call in handles]))

    def compute(self, calls: Sequence[Call]) -> list[Any]:
        with self.abandoning_on_error():
            return self.gather(self.start(calls))

    def abandoning_on_error(self) -> AbstractContextManager[None]:
        """Drop all tasks and results if the block fails or is interrupted."""
        return nullcontext()


class Cluster(Workers):
    """A `distributed` client. Tasks run at once, and results stay while their handles do."""

    streams = False

    def __init__(self, client: Any) -> None:
        self._client = client
        self._futures: WeakSet[Any] = WeakSet()

    def threads(self) -> list[str | None]:
        counts = self._client.nthreads()
        return [worker for worker in sorted(counts) for _ in range(counts[worker])] or [None]

    def homes(self, handles: Sequence[Handle]) -> list[str | None]:
        holders = self._client.who_has(list(handles))
        return [min(holders.get(future.key, ()), default=None) for future in handles]

    def start(self, calls: Sequence[Call]) -> list[Handle]:
        futures = self._client.get(graph_of(calls), [call.key for call in calls], sync=False)
        self._futures.update(futures)
        return futures

    def submit(
        self, function: Callable[..., Any], *arguments: Any, at: str | None = None
    ) -> Handle:
        place = {"workers": [at], "allow_other_workers": True} if at else {}
        future = self._client.submit(function, *arguments, pure=False, **place)
        self._futures.add(future)
        return future

    def hold(self, value: Any, at: str | None = None) -> Handle:
        # Scattered data dies with its worker. As a task's argument, the scheduler can send it
        # again, so the large graph is meant.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self.submit(_same, value, at=at)

    def keep(self, handles: Sequence[Handle]) -> list[Handle]:
        from distributed import wait

        wait(handles)
        return list(handles)

    def gather(self, handles: Sequence[Handle]) -> list[Any]:
        from distributed import LocalCluster

        # Only a local cluster's workers are sure to be reachable without the scheduler's relay.
        is_local = isinstance(self._client.cluster, LocalCluster)
        return self._client.gather(list(handles), direct=is_local or None)

    @contextmanager
    def abandoning_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            # The traceback keeps the futures alive. Cancelling them could hit the caller's own.
            for future in list(self._futures):
                future.release()
            raise


def _same(value: Any) -> Any:
    return value
