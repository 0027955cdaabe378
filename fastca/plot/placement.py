"""Where labels go: beside their points, and never on each other. Lengths are in points.

A box is (left, bottom, right, top).
"""

import numpy as np

_ADJACENT = 8
_GAPS = (7, 15, 26, 40, 58, 80, 110)
_CELL = 4.0
_ALONG_LEADER = np.linspace(0.1, 0.9, 9)[:, None, None]

# Costs, as the length of leader line that is worth adding to avoid each fault.
_COST_OF_LEADER = 8.0
_COST_OF_HIDING_A_LABELLED_POINT = 200.0
_COST_OF_HIDING_OTHER_POINTS = 5.0
_COST_OF_AMBIGUITY = 14.0
_COST_OF_CROSSING_A_LABEL = 45.0
_COST_OF_CROSSING_A_LEADER = 15.0


def _candidate_directions() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    angles = np.concatenate(
        [np.arange(_ADJACENT) / _ADJACENT, np.tile(np.arange(16) / 16, len(_GAPS))]
    )
    directions = np.column_stack([np.cos(2 * np.pi * angles), np.sin(2 * np.pi * angles)])
    gaps = np.concatenate([np.zeros(_ADJACENT), np.repeat(_GAPS, 16)])
    # Right reads best, then left, then above and below.
    awkwardness = 2 * np.abs(directions[:, 1]) + 2 * np.abs(directions.prod(axis=1))
    costs = gaps + _COST_OF_LEADER * (gaps > 0) + awkwardness + 0.5 * (directions[:, 0] < -0.1)
    return directions, gaps, costs


_DIRECTIONS, _CANDIDATE_GAPS, _BASE_COSTS = _candidate_directions()
# The point of a label's outline, in half sizes from its centre, that faces its anchor.
_FACING = -np.clip(_DIRECTIONS * 2**0.5, -1, 1)


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return a matrix that says which boxes overlap which others."""
    a, b = boxes[:, None, :], others[None, :, :]
    across = (a[..., 0] < b[..., 2]) & (b[..., 0] < a[..., 2])
    return across & (a[..., 1] < b[..., 3]) & (b[..., 1] < a[..., 3])


def _around(centres: np.ndarray, half_sizes: np.ndarray | float) -> np.ndarray:
    return np.hstack([centres - half_sizes, centres + half_sizes])


def _crossings(leaders: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Count, for each segment, the other segments that it crosses."""

    def straddles(line: np.ndarray, ends: np.ndarray) -> np.ndarray:
        along = line[..., 1] - line[..., 0]
        sides = (along.conj()[..., None] * (ends - line[..., :1])).imag
        return sides.prod(axis=-1) < 0

    a, b = (leaders @ [1, 1j])[:, None], (others @ [1, 1j])[None, :]
    return (straddles(a, b) & straddles(b, a)).sum(axis=1)


def _pierced(leaders: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return a matrix that says which segments pass through which boxes."""
    samples = leaders[:, 0] + _ALONG_LEADER * (leaders[:, 1] - leaders[:, 0])
    inside = overlaps(_around(samples.reshape(-1, 2), 0.0), boxes)
    return inside.reshape(len(_ALONG_LEADER), len(leaders), len(boxes)).sum(axis=0) > 0


class _Crowd:
    """Counts the points under any box in constant time, from a summed-area table."""

    def __init__(self, points: np.ndarray, frame: np.ndarray) -> None:
        self._corner = np.tile(frame[:2], 2)
        edges = [np.arange(frame[k], frame[k + 2] + 2 * _CELL, _CELL) for k in (0, 1)]
        counts = np.histogram2d(points[:, 0], points[:, 1], bins=edges)[0]
        self._sums = np.pad(counts.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))

    def under(self, boxes: np.ndarray) -> np.ndarray:
        cells = (boxes - self._corner) / _CELL + [0, 0, 1, 1]
        x0, y0, x1, y1 = np.clip(cells.astype(int), 0, np.tile(self._sums.shape, 2) - 1).T
        sums = self._sums
        return sums[x1, y1] - sums[x0, y1] - sums[x1, y0] + sums[x0, y0]


class Placement:
    """Gives labels their cheapest free place, the first label first.

    Parameters
    ----------
    anchors, radii : (n, 2) and (n,) the labelled markers
    sizes : (n, 2) the labels' widths and heights
    frame : the box that labels must stay in
    blocked : (m, 4) boxes that labels must stay out of
    crowd : (p, 2) other points, better left uncovered

    Attributes
    ----------
    boxes : (n, 4) NaN for a label that found no room
    leaders : (n, 2, 2) the line from marker to label; NaN where they are adjacent
    """

    def __init__(
        self,
        anchors: np.ndarray,
        radii: np.ndarray,
        sizes: np.ndarray,
        frame: np.ndarray,
        blocked: np.ndarray,
        crowd: np.ndarray,
    ) -> None:
        self._anchors, self._radii, self._sizes = anchors, radii, sizes
        self._frame, self._blocked, self._crowd = frame, blocked, _Crowd(crowd, frame)
        self._markers = _around(anchors, 0.8 * radii[:, None])
        self.boxes = np.full((len(anchors), 4), np.nan)
        self.leaders = np.full((len(anchors), 2, 2), np.nan)
        # In the second round each label can step aside for those that came after it.
        for _ in range(2):
            for label in range(len(anchors)):
                self._place(label)

    def _place(self, label: int) -> None:
        self.boxes[label] = self.leaders[label] = np.nan
        anchor, radius, half = self._anchors[label], self._radii[label], self._sizes[label] / 2
        touching = anchor + _DIRECTIONS * (radius + 0.5 + _CANDIDATE_GAPS[:, None])
        boxes = _around(touching - _FACING * half, half)
        reach = _around(anchor[None], radius + _GAPS[-1] + 2 * half + 1)
        neighbours = self.boxes[overlaps(reach, self.boxes)[0]]
        free = np.flatnonzero(
            (boxes[:, :2] >= self._frame[:2]).all(axis=1)
            & (boxes[:, 2:] <= self._frame[2:]).all(axis=1)
            & ~overlaps(boxes, np.vstack([neighbours, self._blocked])).any(axis=1)
        )
        if len(free) == 0:
            return
        leaders = np.stack([anchor + _DIRECTIONS * radius, touching], axis=1)[free]
        leaders[free < _ADJACENT] = np.nan
        costs = _BASE_COSTS[free] + self._faults(label, boxes[free], leaders, neighbours)
        best = costs.argmin()
        self.boxes[label], self.leaders[label] = boxes[free[best]], leaders[best]

    def _faults(
        self, label: int, boxes: np.ndarray, leaders: np.ndarray, neighbours: np.ndarray
    ) -> np.ndarray:
        markers = np.delete(self._markers, label, axis=0)
        drawn = self.leaders[~np.isnan(self.leaders[:, 0, 0])]
        adjacent = np.isnan(leaders[:, 0, 0])
        ambiguous = adjacent & overlaps(boxes + np.array([-3, -2, 3, 2]), markers).any(axis=1)
        pierced = _pierced(leaders, neighbours).sum(axis=1) + _pierced(drawn, boxes).sum(axis=0)
        return (
            _COST_OF_HIDING_A_LABELLED_POINT * overlaps(boxes, markers).sum(axis=1)
            + _COST_OF_HIDING_OTHER_POINTS * np.log1p(self._crowd.under(boxes))
            + _COST_OF_AMBIGUITY * ambiguous
            + _COST_OF_CROSSING_A_LABEL * pierced
            + _COST_OF_CROSSING_A_LEADER * _crossings(leaders, drawn)
        )
