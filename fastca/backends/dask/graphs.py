"""Dask graphs, built task by task.

`dask.delayed` optimises the whole graph behind each list among a call's arguments, and renames its
keys. With thousands of blocks that is quadratic, and it reads a shared block twice.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.task_spec import DataNode, List, Task, TaskRef
from dask.utils import funcname

Handle: TypeAlias = Any
"""What stands for a task's result: a `Call`, or a cluster's `Future`."""


@dataclass(frozen=True, eq=False, repr=False)
class Call:
    """A result that is computed each time it is asked for."""

    key: Any
    tasks: dict[Any, Any]
    parents: Sequence["Call"] = ()


def later(function: Callable[..., Any], *arguments: Any) -> Call:
    """Describe a call. Handles among the arguments, also within lists, stand for their results."""
    return _call(_new_key(funcname(function)), function, *arguments)


def constant(value: Any) -> Call:
    key = _new_key("constant")
    return Call(key, {key: DataNode(key, value)})


def chunks_of(array: da.Array) -> np.ndarray:
    """Return a call for each chunk of an array, in the grid of its chunks."""
    grid = array.to_delayed()
    whole = [Call(None, dict(grid.flat[0].dask))]
    return np.frompyfunc(lambda chunk: Call(chunk.key, {}, whole), 1, 1)(grid)


def array_of(
    function: Callable[..., Any], arguments: Sequence[Any], chunks: tuple[Any, ...], dtype: Any
) -> da.Array:
    """Return the array whose chunks, along its last axis, are `function` of each tuple."""
    name, others = _new_key("rows"), (0,) * (len(chunks) - 1)
    calls = [_call((name, *others, at), function, *own) for at, own in enumerate(arguments)]
    return da.Array(graph_of(calls), name, chunks, meta=np.empty((0,) * len(chunks), dtype))


def graph_of(calls: Sequence[Call]) -> dict[Any, Any]:
    """Return every task that these calls need."""
    graph: dict[Any, Any] = {}
    seen, waiting = set(), list(calls)
    while waiting:
        if (call := waiting.pop()) not in seen:
            seen.add(call)
            graph.update(call.tasks)
            waiting.extend(call.parents)
    return graph


def _new_key(name: str) -> str:
    return f"{name.strip('_')}-{uuid4().hex}"


def _call(key: Any, function: Callable[..., Any], *arguments: Any) -> Call:
    parents = []

    def parsed(argument: Any) -> Any:
        if isinstance(argument, Call):
            parents.append(argument)
            return TaskRef(argument.key)
        return List(*map(parsed, argument)) if isinstance(argument, list) else argument

    return Call(key, {key: Task(key, function, *map(parsed, arguments))}, parents)
