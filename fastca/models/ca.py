"""Correspondence analysis of a two-way table."""

from copy import copy
from typing import Any, Self

import numpy as np
from array_api_compat import array_namespace
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fastca.backends.choose import open_products
from fastca.backends.placement import way_home
from fastca.backends.products import Products, Weights
from fastca.base.arrays import Array, divide, is_lazy, like, on_device_of
from fastca.base.checks import expect, is_number
from fastca.base.errors import counted, listed, warn
from fastca.linalg.operator import ResidualOperator
from fastca.models.base import Analysis
from fastca.models.clouds import (
    Projection,
    Side,
    active_clouds,
    metric_scale,
    singular_vectors,
    with_inactive_projected,
)
from fastca.models.lazy import row_labels_of, with_lazy_rows
from fastca.models.notes import blocks_note, empty_note
from fastca.results.lazy import LazyPoints
from fastca.results.points import Points
from fastca.tables.adapters import as_table, is_frame
from fastca.tables.labels import (
    align_columns,
    are_comparable,
    are_equal,
    labels_or_positions,
    positions_of,
)
from fastca.tables.table import Table

_TOTAL_RANGE = 1e-250, 1e250


class CA(Analysis):
    """Exact correspondence analysis of a table of counts, without a dense residual matrix.

    With P the table over its total and r, c its margins, the axes are the SVD of
    S = Dr^-½ (P − r cᵀ) Dc^-½.

    Parameters
    ----------
    n_components : int or None, default 2
        Axes to find; None asks for all. A table may have fewer.
    solver : {"auto", "direct", "lanczos", "randomized"}, default "auto"
        All but "randomized" meet `tol` or raise `ConvergenceError`.
    tol : float, default 1e-5
        Bound on each axis's residual ‖SᵀS v − λ v‖ / λ.
    power : float, default 1.0
        Exponent applied to every cell, of projected tables too. 0.5 suits text, but makes an axis
        of length where long documents differ much in it. `TextCA`'s default corrects that.
    regularization : float, default 0.0
        This multiple of the mean mass is added to each mass in the scaling, which keeps rare
        points from taking over the axes. 1 suits text.
    coordinates : {"principal", "standard"}, default "principal"
        What `transform` returns.
    subset_columns : labels or boolean mask, optional
        Subset CA: only these columns shape the axes, with the whole table's margins.
    device : {"cpu", "cuda", "cuda:N", "auto"}, optional
        Where to compute. By default, where the table is. Results are where the table is.
    random_state : int, Generator or None, default 0
        Seeds the start block.
    max_iter : int, optional
        Most passes over the table: by default 20,000, or 7 for "randomized".
    n_jobs : int, optional
        Threads for large tables. By default every core, up to `OMP_NUM_THREADS`.
    progress : bool, default False
        Show the passes and the residual on standard error during a long fit.
    lazy_rows : bool, optional
        For a Dask table, leave the rows' results as Dask arrays. By default, if over 512 MB.

    Attributes
    ----------
    rows_, columns_ : Points
        One point for each row and column of the table, in its order.
    singular_values_, eigenvalues_, explained_inertia_ratio_, solver_residuals_ : (n_components_,)
        The ratio is over `total_inertia_`, not over the kept axes.
    total_inertia_ : float
        Over all axes, however few are kept; in subset CA, the subset's.
    total_count_ : float
        The table's grand total, after `power`.
    n_components_, n_iter_ : int
        Axes found, and passes made.
    solver_, device_ : str
        What ran, and where.
    notes_ : tuple of str
        What was set aside, empty points and disconnected blocks.

    Examples
    --------
    >>> CA().fit([[30, 15, 5], [15, 20, 15], [5, 15, 30]]).singular_values_
    array([0.5, 0.1])
    """

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        solver: str = "auto",
        tol: float = 1e-5,
        power: float = 1.0,
        regularization: float = 0.0,
        coordinates: str = "principal",
        subset_columns: Any = None,
        device: str | None = None,
        random_state: Any = 0,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
        lazy_rows: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.tol = tol
        self.power = power
        self.regularization = regularization
        self.coordinates = coordinates
        self.subset_columns = subset_columns
        self.device = device
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.progress = progress
        self.lazy_rows = lazy_rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        row_labels: Any = None,
        column_labels: Any = None,
        subset_rows: Any = None,
        start: Analysis | None = None,
    ) -> Self:
        """Analyse a sparse matrix, an array, nested lists, a data frame, a Dask array or a `Table`.

        `subset_rows` (labels or a mask) asks for subset CA of those rows. `start`, a model of a
        similar table with the same columns, can save passes and does not change the result.
        """
        self._check_parameters()
        self._fit(as_table(X, row_labels, column_labels, canonical=False), subset_rows, start)
        self._keep_feature_names(X, len(self.columns_))
        return self

    def _fit(
        self, table: Table, subset_rows: Any, start: Analysis | None, *, quiet: bool = False
    ) -> None:
        """Fit a validated table. `quiet` is for resamples, in which empty points are no news."""
        table = with_lazy_rows(table, self.lazy_rows, self.n_components)
        with self._open(table) as products:
            row_totals, column_totals = products.totals()
            total = _grand_total(column_totals)
            rows, row_rank = self._side(
                row_totals / total, row_labels_of(table), subset_rows, "row"
            )
            columns, column_rank = self._side(
                column_totals / total, table.column_labels, self.subset_columns, "column"
            )
            operator = ResidualOperator(
                products,
                Weights(metric_scale(rows) / total, row_totals),
                Weights(metric_scale(columns), columns.masses),
            )
            svd = self._decompose(operator, min(row_rank, column_rank), _guess(start, operator))
            row_points, column_points = active_clouds(operator, svd, rows, columns)
            row_points = with_inactive_projected(products, row_points, column_points)
            column_points = with_inactive_projected(products.T, column_points, row_points)
            # Only a disconnected table has a singular value of 1.
            split = np.any(svd.singular_values[:1] > 1 - 1e-6 - 10 * svd.residuals[:1])
            blocks = (
                blocks_note(products.components(), row_points, column_points) if split else None
            )

        empty = empty_note(row_points, column_points)
        if empty and not quiet:
            warn(empty)
        home = way_home(table.counts)
        self._keep(row_points.moved(home), column_points.moved(home), svd, products.device)
        self.total_count_ = total
        self.notes_ = (*table.notes, *filter(None, (empty, blocks)))

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        """Fit, and return a copy of the rows' `coordinates`."""
        return self._scaled(self.fit(X, **fit_params).rows_.principal)

    def transform(self, X: Any) -> Array:
        """Return the `coordinates` of rows that have the fitted columns, in the same order."""
        check_is_fitted(self)
        table = self._new_rows(X)
        labels, fitted = table.column_labels, self.columns_.labels
        if labels is None or not are_equal(labels, fitted):
            validate_data(
                self, X if is_frame(X) else table.counts, reset=False, skip_check_array=True
            )
            if labels is not None and are_comparable(labels, fitted):
                raise ValueError(
                    f"The columns ({listed(labels, 3)}) differ from the fitted ones "
                    f"({listed(fitted, 3)}). Use project_rows to match them by label."
                )
        with self._open(table) as products:
            principal = Projection(products, self.columns_).principal()
        return self._scaled(way_home(table.counts)(principal))

    def project_rows(self, X: Any) -> Points:
        """Return supplementary rows. Labelled columns are matched with the fitted ones by label."""
        check_is_fitted(self)
        return self._project(self._new_rows(X), self.columns_, "column")

    def project_columns(self, X: Any) -> Points:
        """Return supplementary columns. Labelled rows are matched with the fitted ones by label."""
        check_is_fitted(self)
        table = with_lazy_rows(as_table(X, canonical=False), is_lazy(self.rows_.principal))
        return self._project(table.T, self.rows_, "row")

    def without_rows(self) -> Self:
        """Return a copy that keeps of lazy rows only what `summary` shows, and so can be saved."""
        check_is_fitted(self)
        model = copy(self)
        if isinstance(self.rows_, LazyPoints):
            model.rows_ = self.rows_.outline  # type: ignore[assignment]
        return model

    def _new_rows(self, X: Any) -> Table:
        return with_lazy_rows(as_table(X, canonical=False), self.lazy_rows, self.n_components_)

    def _project(self, table: Table, onto: Points, noun: str) -> Points:
        table = align_columns(table, onto.labels, noun)
        labels = row_labels_of(table)
        with self._open(table) as products:
            points = Projection(products, onto).points(labels, self.total_count_)
        return points.moved(way_home(table.counts))

    def _open(self, table: Table) -> Products:
        return open_products(table.counts, power=self.power, device=self.device, n_jobs=self.n_jobs)

    def _scaled(self, principal: Array) -> Array:
        with on_device_of(principal):
            return principal / (
                like(self.singular_values_, principal) if self.coordinates == "standard" else 1.0
            )

    def _check_parameters(self) -> None:
        super()._check_parameters()
        lazy = self.lazy_rows
        expect(lazy in (None, True, False), "lazy_rows", lazy, "True, False or None")
        power, amount = self.power, self.regularization
        expect(is_number(power) and 0 < power < np.inf, "power", power, "a positive number")
        expect(
            is_number(amount) and 0 <= amount < np.inf,
            "regularization",
            amount,
            "a number from 0 up",
        )

    def _side(
        self, masses: Array, labels: np.ndarray | None, subset: Any, noun: str
    ) -> tuple[Side, int]:
        """Weigh the rows or the columns, and say how many axes they allow."""
        xp = array_namespace(masses)
        n_filled = int(xp.count_nonzero(masses))
        if n_filled < 2:
            alias = "sample" if noun == "row" else "feature"
            raise ValueError(
                f"Correspondence analysis needs at least two non-empty {noun}s, "
                f"but the table has {n_filled} (n_{alias}s={masses.shape[0]})"
            )
        labels = labels_or_positions(labels, masses.shape[0])
        weights, rank = masses, n_filled - 1
        if self.regularization:
            weights = masses * divide(masses, masses + float(self.regularization) / n_filled)
        if subset is not None:
            chosen = np.zeros(len(labels))
            chosen[positions_of(subset, labels, f"subset_{noun}s")] = 1
            weights = weights * like(chosen, masses)
            rank = min(rank, int(xp.count_nonzero(weights)))
            if not rank:
                raise ValueError(f"subset_{noun}s holds no non-empty {noun}")
        return Side(labels, masses, weights, masses == 0), rank

    def _facts(self) -> list[str]:
        sizes, *rest = super()._facts()
        facts = [f"{sizes}, total count {self.total_count_:,.10g}", *rest]
        if self.power != 1 or self.regularization:
            facts.append(f"Settings: power={self.power:g}, regularization={self.regularization:g}")
        for points, noun in ((self.rows_, "row"), (self.columns_, "column")):
            n_active, n_empty = points.census()
            if n_active + n_empty < len(points):
                facts.append(
                    f"Subset: {counted(n_active, f'active {noun}')}; the others are projected"
                )
        return facts


def _grand_total(column_totals: Array) -> float:
    with np.errstate(over="ignore"):
        total = float(array_namespace(column_totals).sum(column_totals))
    if total == 0:
        raise ValueError(
            "Correspondence analysis needs at least two non-empty rows and columns, "
            "but every cell is 0"
        )
    if not _TOTAL_RANGE[0] < total < _TOTAL_RANGE[1]:
        raise ValueError(
            f"The table's total, {total:g}, is too extreme for float64. Rescale the table."
        )
    return total


def _guess(start: Analysis | None, operator: ResidualOperator) -> Array | None:
    """Return the right singular vectors suggested by an earlier model's columns."""
    if start is None or not start.n_components_:
        return None
    if len(start.columns_) != operator.shape[1]:
        raise ValueError(
            f"start has {len(start.columns_):,} columns and the table {operator.shape[1]:,}"
        )
    return singular_vectors(start.columns_.moved(operator.upload))
