"""Ellipses on a plane of two axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fastca.results.scalings import Side


@dataclass(frozen=True, eq=False)
class Ellipses:
    """Ellipses in principal coordinates.

    Attributes
    ----------
    labels : (n,) the point or group that each ellipse belongs to
    centres : (n, 2)
    semi_axes : (n, 2) half the length and half the width
    angles : (n,) radians from the plane's first axis to the long axis, in [−π/2, π/2]
    axes : the plane's two axes, numbered from 1
    side : "rows" or "columns", the cloud in whose coordinates they lie
    """

    labels: np.ndarray
    centres: np.ndarray
    semi_axes: np.ndarray
    angles: np.ndarray
    axes: tuple[int, int] = (1, 2)
    side: Side = "rows"

    @classmethod
    def from_covariances(
        cls,
        labels: Any,
        centres: np.ndarray,
        covariances: np.ndarray,
        radius: float,
        *,
        axes: tuple[int, int] = (1, 2),
        side: Side = "rows",
    ) -> "Ellipses":
        """Return the contours `radius` standard deviations out, for (n, 2, 2) covariances."""
        first, second, cross = covariances[:, 0, 0], covariances[:, 1, 1], covariances[:, 0, 1]
        half_gap = np.hypot((first - second) / 2, cross)
        variances = ((first + second) / 2)[:, None] + half_gap[:, None] * [1, -1]
        semi_axes = radius * np.sqrt(np.maximum(variances, 0))
        angles = np.arctan2(2 * cross, first - second) / 2
        return cls(np.asarray(labels), centres, semi_axes, angles, (axes[0], axes[1]), side)

    def outlines(self, n_vertices: int = 91) -> np.ndarray:
        """Return closed polygons, of shape (n, n_vertices, 2)."""
        turn = np.linspace(0, 2 * np.pi, n_vertices)
        upright = self.semi_axes[:, :1] * np.cos(turn) + 1j * self.semi_axes[:, 1:] * np.sin(turn)
        turned = upright * np.exp(1j * self.angles)[:, None]
        return self.centres[:, None, :] + np.stack([turned.real, turned.imag], axis=-1)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each ellipse, indexed by label."""
        return pd.DataFrame(
            np.column_stack([self.centres, self.semi_axes, self.angles]),
            index=pd.Index(self.labels, name="label", tupleize_cols=False),
            columns=[*(f"centre_{axis}" for axis in self.axes), "major", "minor", "angle"],
        )

    def __len__(self) -> int:
        return len(self.labels)


def radius_for(level: float) -> float:
    """Return the radius, in standard deviations, that holds this share of a bivariate normal."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return float(np.sqrt(-2 * np.log1p(-level)))
