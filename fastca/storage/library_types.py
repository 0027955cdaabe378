"""How the types of pandas and SciPy are described in a saved model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fastca.storage.state import Kind


def _values(column: Any) -> list[Any]:
    """Describe a series or an index: its values, and its dtype where NumPy lacks that."""
    if isinstance(column.dtype, np.dtype):
        return [column.to_numpy(), str(column.dtype)]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [column.array, None]
    return [column.to_numpy(dtype=object), str(column.dtype)]


def _frame(columns: list[list[Any]], names: pd.Index, index: pd.Index) -> pd.DataFrame:
    series = {at: pd.Series(values, dtype=dtype) for at, (values, dtype) in enumerate(columns)}
    return pd.DataFrame(series, range(len(index))).set_axis(index).set_axis(names, axis=1)


def _compressed(matrix: Any) -> list[Any]:
    rows = sparse.csr_array(matrix)
    return [rows.data, rows.indices, rows.indptr, rows.shape, matrix.format]


def _sparse(data: Any, indices: Any, indptr: Any, shape: tuple[int, int], form: str) -> Any:
    matrix = sparse.csr_array((data, indices, indptr), shape=shape)
    matrix.check_format(full_check=True)
    return matrix.tocsc() if form == "csc" else matrix


def _timestamp(moment: np.datetime64, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(moment).tz_localize("UTC").tz_convert(zone)


# A subclass comes after its base.
KINDS: dict[str, Kind] = {
    "sparse": (sparse.sparray | sparse.spmatrix, _compressed, _sparse),
    "pandas.NA": (type(pd.NA), lambda _: [], lambda: pd.NA),
    "pandas.NaT": (type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "pandas.Timestamp": (
        pd.Timestamp,
        lambda x: [x.to_datetime64(), x.tz and str(x.tz)],
        _timestamp,
    ),
    "pandas.Timedelta": (pd.Timedelta, lambda x: [x.to_timedelta64()], pd.Timedelta),
    "pandas.Period": (
        pd.Period,
        lambda x: [x.ordinal, x.freqstr],
        lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
    ),
    "pandas.Interval": (pd.Interval, lambda x: [x.left, x.right, x.closed], pd.Interval),
    "pandas.Categorical": (
        pd.Categorical,
        lambda x: [x.codes, x.categories, x.ordered],
        pd.Categorical.from_codes,
    ),
    "pandas.Index": (
        pd.Index,
        lambda x: [*_values(x), x.name],
        lambda values, dtype, name: pd.Index(values, dtype=dtype, name=name, tupleize_cols=False),
    ),
    "pandas.MultiIndex": (
        pd.MultiIndex,
        lambda x: [list(x.levels), list(x.codes), list(x.names)],
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    "pandas.Series": (
        pd.Series,
        lambda x: [*_values(x), x.index, x.name],
        lambda values, dtype, index, name: pd.Series(values, index, dtype, name),
    ),
    "pandas.DataFrame": (
        pd.DataFrame,
        lambda x: [[_values(column) for _, column in x.items()], x.columns, x.index],
        _frame,
    ),
}
