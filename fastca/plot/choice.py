"""Which points get a label."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from fastca.base.errors import listed
from fastca.base.ranking import largest
from fastca.plot.cloud import Cloud
from fastca.plot.style import shortened
from fastca.results.wording import display_width

T = TypeVar("T")

LABEL_ALL_UP_TO = 60

_PLANE_LABELS = 48
_LINE_LABELS = 28
_NUMBER_LABELS = 12
_ROOM_IN_CHARACTERS = 620
_LEAST_TURNS = 4
_MOST_OUTLIER_LABELS = 5
_SPOTS_ACROSS = 24
_MOST_PER_SPOT = 2
_CANDIDATES_PER_LABEL = 20


def choose_labels(
    clouds: Sequence[Cloud], labels: int | Sequence[Any] | None, label_by: str, span: float
) -> list[tuple[Cloud, int]]:
    """Return the points to label, the most deserving first, and mark them as labelled.

    `span` is the width of the view.
    """
    if label_by not in ("contribution", "cos2"):
        raise ValueError(f"label_by must be 'contribution' or 'cos2', not {label_by!r}.")
    chosen = [
        (cloud, position)
        for cloud in clouds
        if cloud.layer.role == "centres"
        for position in largest(cloud.points.masses, LABEL_ALL_UP_TO)
    ]
    if labels is None or isinstance(labels, int | np.integer):
        competing = [cloud for cloud in clouds if cloud.layer.role == "points"]
        chosen += _best(competing, labels, label_by, span)
    else:
        chosen += _named(clouds, list(labels) if is_list_like(labels) else [labels])
    chosen = list(dict.fromkeys(chosen))
    for cloud, position in chosen:
        cloud.labelled[position] = True
    any_named = any(cloud.layer.role != "centres" for cloud, _ in chosen)
    for cloud in clouds:
        cloud.behind_labels = any_named
    return chosen


def _named(clouds: Sequence[Cloud], names: list[Any]) -> list[tuple[Cloud, int]]:
    chosen = [
        (cloud, int(position))
        for cloud in clouds
        for position in np.flatnonzero(pd.Series(cloud.points.labels, dtype=object).isin(names))
    ]
    found = {cloud.points.labels[position] for cloud, position in chosen}
    if missing := [name for name in names if name not in found]:
        raise ValueError(f"No point on this map is labelled {listed(missing)}.")
    return chosen


def _best(
    clouds: list[Cloud], n: int | None, label_by: str, span: float
) -> list[tuple[Cloud, int]]:
    """Let layers take turns, and within a layer its groups, so that each gets its share."""
    if n is not None and n < 0:
        raise ValueError(f"labels must be a count or a list of labels, not {n}.")
    telling = [cloud for cloud in clouds if not cloud.numbered or len(cloud) <= LABEL_ALL_UP_TO]
    clouds, spot = telling or clouds, 0.0
    if n is None:
        n = _default_count(clouds)
        if sum(map(len, clouds)) > LABEL_ALL_UP_TO and clouds[0].xy.shape[1] == 2:
            spot = span / _SPOTS_ACROSS
    outliers = _in_turn([_ranked(c, c.outlying, label_by, n, 0.0) for c in clouds], n)
    in_view = _in_turn([_ranked(c, ~c.outlying, label_by, n, spot) for c in clouds], n)
    n_outliers = min(n // 3, _MOST_OUTLIER_LABELS)
    if not spot:
        n_outliers = max(n_outliers, n - len(in_view))
    return (outliers[:n_outliers] + in_view)[:n]


def _default_count(clouds: list[Cloud]) -> int:
    total = sum(map(len, clouds))
    if total > LABEL_ALL_UP_TO and all(cloud.numbered for cloud in clouds):
        return _NUMBER_LABELS
    if total == 0 or clouds[0].xy.shape[1] == 1:
        return total if total <= LABEL_ALL_UP_TO else _LINE_LABELS
    best = (c.points.labels[largest(c.importance, LABEL_ALL_UP_TO)] for c in clouds)
    width = np.mean([display_width(shortened(label)) for label in chain.from_iterable(best)])
    room = int(_ROOM_IN_CHARACTERS / (width or 1))
    return total if total <= min(room, LABEL_ALL_UP_TO) else min(room, _PLANE_LABELS)


def _ranked(
    cloud: Cloud, eligible: np.ndarray, label_by: str, n: int, spot: float
) -> list[tuple[Cloud, int]]:
    scores = cloud.importance if label_by == "contribution" else cloud.quality
    queues = []
    for code in range(len(cloud.colouring.names)):
        members = np.flatnonzero(eligible & (cloud.colouring.codes == code))
        if len(members) and n:
            best = members[largest(scores[members], n * _CANDIDATES_PER_LABEL)]
            queues.append((best[_uncrowded(cloud.xy[best], spot)] if spot else best).tolist())
    queues.sort(key=lambda queue: -scores[queue[0]])
    if len(queues) * _LEAST_TURNS > n:
        # Among so many groups, equal shares would pass over the points that make the axes.
        rest = sorted(
            chain.from_iterable(queue[1:] for queue in queues), key=lambda at: -scores[at]
        )
        queues = [[queue[0] for queue in queues] + rest]
    return [(cloud, position) for position in _in_turn(queues, n)]


def _uncrowded(xy: np.ndarray, spot: float) -> np.ndarray:
    """Mark the first few points in each square of this size. More would be a fan of lines."""
    squares = pd.Series(np.round(xy / spot) @ [1, 4 * _SPOTS_ACROSS])
    return squares.groupby(squares).cumcount().to_numpy() < _MOST_PER_SPOT


def _in_turn(queues: Iterable[list[T]], n: int) -> list[T]:
    turns = chain.from_iterable(zip_longest(*queues))
    return list(islice((entry for entry in turns if entry is not None), n))
