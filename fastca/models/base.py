"""What every fitted model offers: its axes, its summary and its saved file."""

import os
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastca.backends.placement import check_device
from fastca.base.arrays import Array, is_lazy, like, on_device_of, to_host
from fastca.base.checks import expect, is_count, is_number
from fastca.base.errors import counted
from fastca.linalg.operator import ResidualOperator
from fastca.linalg.svd import SOLVERS, Decomposition, truncated_svd
from fastca.results.points import Points
from fastca.results.summary import Summary, poles_table
from fastca.tables.adapters import is_frame

if TYPE_CHECKING:
    import pandas as pd


class Analysis(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The base of the estimators. A subclass stores the parameters named here and fits."""

    _title = "Correspondence analysis"
    _side_names = ("rows", "columns")

    n_components: int | None
    solver: str
    tol: float
    max_iter: int | None
    coordinates: str
    device: str | None
    n_jobs: int | None
    progress: bool
    random_state: Any

    rows_: Points
    columns_: Points
    singular_values_: Array
    total_inertia_: float
    solver_residuals_: Array
    n_iter_: int
    solver_: str
    device_: str
    notes_: tuple[str, ...]

    @property
    def eigenvalues_(self) -> Array:
        with on_device_of(self.singular_values_):
            return self.singular_values_**2

    @property
    def explained_inertia_ratio_(self) -> Array:
        with on_device_of(self.singular_values_):
            return self.eigenvalues_ / (self.total_inertia_ or 1.0)

    @property
    def n_components_(self) -> int:
        return self.singular_values_.shape[0]

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _check_parameters(self) -> None:
        for name in ("n_components", "max_iter"):
            value = getattr(self, name)
            expect(
                value is None or is_count(value),
                name,
                value,
                "a positive integer or None",
            )
        expect(self.solver in SOLVERS, "solver", self.solver, f"one of {SOLVERS}")
        expect(is_number(self.tol) and 0 < self.tol < 1, "tol", self.tol, "between 0 and 1")
        expect(
            self.coordinates in ("principal", "standard"),
            "coordinates",
            self.coordinates,
            "'principal' or 'standard'",
        )
        expect(
            self.n_jobs is None or (is_number(self.n_jobs, Integral) and self.n_jobs != 0),
            "n_jobs",
            self.n_jobs,
            "a non-zero integer or None",
        )
        check_device(self.device)

    def _decompose(
        self, operator: ResidualOperator, most_axes: int, guess: Array | None = None
    ) -> Decomposition:
        return truncated_svd(
            operator,
            min(self.n_components or most_axes, most_axes),
            solver=self.solver,
            tol=self.tol,
            max_iter=self.max_iter,
            random_state=self.random_state,
            progress=self.progress,
            guess=guess,
        )

    def _keep(self, rows: Points, columns: Points, svd: Decomposition, device: str) -> None:
        """Set the fitted attributes. Call it last, so that a failed fit changes nothing."""
        self.rows_, self.columns_ = rows, columns
        self.singular_values_ = columns.singular_values
        self.total_inertia_ = float(to_host(columns.inertias).sum())
        self.solver_residuals_ = like(svd.residuals, columns.singular_values)
        self.n_iter_, self.solver_, self.device_ = svd.n_passes, svd.solver, device

    def _keep_feature_names(self, X: Any, n_columns: int) -> None:
        """Set what scikit-learn checks new input against."""
        self.n_features_in_ = n_columns
        self.__dict__.pop("feature_names_in_", None)
        if is_frame(X) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)

    def axes_frame(self) -> "pd.DataFrame":
        """Return a row for each axis: its inertia, and how many points stand behind it."""
        import pandas as pd

        check_is_fitted(self)
        ratios = to_host(self.explained_inertia_ratio_)
        return pd.DataFrame(
            {
                "axis": np.arange(1, self.n_components_ + 1),
                "singular_value": to_host(self.singular_values_),
                "eigenvalue": to_host(self.eigenvalues_),
                "explained_inertia_ratio": ratios,
                "cumulative_inertia_ratio": np.cumsum(ratios),
                "effective_rows": self.rows_.effective_counts(),
                "effective_columns": self.columns_.effective_counts(),
                "solver_residual": to_host(self.solver_residuals_),
            }
        )

    def summary(self, n_axes: int = 5, n_points: int = 5) -> Summary:
        """Describe every axis, with `n_points` contributors at each pole of the first `n_axes`."""
        check_is_fitted(self)
        tables, notes = {}, list(self.notes_)
        if self.n_components_:
            leaders = self.rows_.leaders(n_points), self.columns_.leaders(n_points)
            sides = dict(zip(self._side_names, leaders, strict=True))
            tables["Axes"] = self._axes_table()
            tables["Poles"] = poles_table(sides, min(n_axes, self.n_components_), n_points)
        else:
            notes.append("There are no axes: all rows have the same profile.")
        return Summary(self._title, self._facts(), tables, notes)

    def _axes_table(self) -> "pd.DataFrame":
        formats = {
            "axis": ("axis", "{}"),
            "singular_value": ("singular value", "{:#.6g}"),
            "eigenvalue": ("eigenvalue", "{:#.6g}"),
            "explained_inertia_ratio": ("inertia", "{:.2%}"),
            "cumulative_inertia_ratio": ("cumulative", "{:.2%}"),
            "effective_rows": (f"effective {self._side_names[0]}", "{:,.1f}"),
            "effective_columns": (f"effective {self._side_names[1]}", "{:,.1f}"),
        }
        axes = self.axes_frame()
        return type(axes)(
            {title: axes[name].map(form.format) for name, (title, form) in formats.items()}
        )

    def _facts(self) -> list[str]:
        """Return the lines under the summary's title. Subclasses add their settings."""
        sides = zip((self.rows_, self.columns_), self._side_names, strict=True)
        sizes = " × ".join(f"{len(points):,} {name}" for points, name in sides)
        residual = float(np.max(to_host(self.solver_residuals_), initial=0))
        state = (
            "approximate" if self.solver_ == "randomized" and residual > self.tol else "converged"
        )
        return [
            f"{sizes}, total inertia {self.total_inertia_:.6g}",
            f"Solver: {self.solver_} on {self.device_}, {state} after "
            f"{counted(self.n_iter_, 'pass', 'passes')} (residual {residual:.0e})",
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `fastca.load` reads. Nothing is pickled."""
        from fastca.storage import save_model

        check_is_fitted(self)
        if is_lazy(getattr(self.rows_, "principal", None)):
            raise ValueError(
                "Lazy rows cannot be saved with the model. Write them with "
                "fastca.io.write_parquet(model.rows_, path), and save model.without_rows()."
            )
        save_model(self, path)
