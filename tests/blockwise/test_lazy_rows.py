"""Rows that stay on the workers: what works on them, and what is refused by name."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastca
from fastca import CA, stats
from fastca.io import write_parquet
from fastca.models import lazy as lazy_rule
from tests.blockwise.tables import COUNTS, assert_same_points, in_blocks

DOCUMENTS = [f"doc{number}" for number in range(400)]


@pytest.fixture(scope="module")
def model():
    return CA(3, lazy_rows=True).fit(in_blocks(COUNTS), row_labels=DOCUMENTS)


@pytest.fixture(scope="module")
def expected():
    return CA(3).fit(COUNTS, row_labels=DOCUMENTS)


def tables_of(model, **options):
    return {name: table.to_dict() for name, table in model.summary(**options).tables.items()}


@pytest.mark.parametrize(("limit", "is_lazy"), [(400 * 6 * 8, False), (400 * 6 * 8 - 1, True)])
def test_rows_stay_lazy_by_their_size(monkeypatch, limit, is_lazy):
    monkeypatch.setattr(lazy_rule, "GATHERED_BYTES", limit)
    rows = CA(2).fit(in_blocks(COUNTS)).rows_
    for values in rows.labels, rows.masses, rows.principal, rows.cos2:
        assert isinstance(values, da.Array if is_lazy else np.ndarray)


def test_a_table_in_memory_has_no_lazy_rows():
    assert isinstance(CA(lazy_rows=True).fit(COUNTS).rows_.principal, np.ndarray)


def test_derived_arrays_are_lazy_and_chunked_as_the_table(model, expected):
    for name in "standard", "contributions", "cos2", "distances", "inertias":
        values = getattr(model.rows_, name)
        assert values.chunks[0] == (150, 3, 97, 1, 149)
        assert_allclose(values.compute(), getattr(expected.rows_, name), atol=1e-4)


@pytest.mark.parametrize("n_points", [5, 30])
def test_summary_is_the_one_in_memory(model, expected, n_points):
    assert tables_of(model, n_points=n_points) == tables_of(expected, n_points=n_points)
    assert model.summary().facts[0] == expected.summary().facts[0]


def test_take_gathers_the_chosen_rows(model, expected):
    heavy = expected.rows_.masses > 0.004
    for lazily, eagerly in ([399, 2, 151], [399, 2, 151]), (model.rows_.masses > 0.004, heavy):
        assert_same_points(model.rows_.take(lazily), expected.rows_.take(eagerly))
    assert_same_points(model.rows_.compute(), expected.rows_)


def assert_frame_is(path, points):
    pd.testing.assert_frame_equal(pd.read_parquet(path), points.to_frame(), atol=1e-4)


def test_rows_are_written_to_one_parquet_file(tmp_path, scheduler, lazy, expected):
    model = CA(3, lazy_rows=lazy).fit(in_blocks(COUNTS), row_labels=DOCUMENTS)
    write_parquet(model.rows_, tmp_path / "rows.parquet")
    assert_frame_is(tmp_path / "rows.parquet", expected.rows_)


def test_the_workers_write_a_parquet_file_for_each_block(tmp_path, client):
    CA(3, lazy_rows=True).fit(in_blocks(COUNTS)).rows_.to_frame().to_parquet(tmp_path)
    assert len(list(tmp_path.iterdir())) == 5
    assert_frame_is(tmp_path, CA(3).fit(COUNTS).rows_)


def test_a_model_is_saved_without_its_lazy_rows_only_if_asked(tmp_path, model, expected):
    path = tmp_path / "model.fastca"
    with pytest.raises(ValueError, match="without_rows"):
        model.save(path)
    assert not path.exists()
    model.without_rows().save(path)
    loaded = fastca.load(path)
    assert str(loaded.summary()) == str(model.summary())
    assert_allclose(loaded.transform(COUNTS), expected.rows_.principal, atol=1e-4)
    with pytest.raises(AttributeError, match="kept without its rows"):
        loaded.rows_.principal  # noqa: B018


def test_a_model_with_gathered_rows_is_saved_whole(tmp_path):
    model = CA(3).fit(in_blocks(COUNTS))
    model.save(tmp_path / "model.fastca")
    loaded = fastca.load(tmp_path / "model.fastca")
    assert_array_equal(loaded.rows_.principal, model.rows_.principal)


@pytest.fixture
def nothing_is_computed():
    def refuse(*arguments, **options):
        pytest.fail("Something was computed")

    with dask.config.set(scheduler=refuse):
        yield


GROUPS = np.arange(400) % 3
NEEDS_THE_TABLE = {
    "chi_squared": lambda model, table: stats.chi_squared(table),
    "cells": lambda model, table: stats.cells(table),
    "row_profiles": lambda model, table: stats.row_profiles(table, [0]),
    "column_profiles": lambda model, table: stats.column_profiles(table, [0]),
    "characteristic_columns": lambda model, table: stats.characteristic_columns(table),
    "keywords": lambda model, table: stats.keywords(table, GROUPS),
    "stability": lambda model, table: stats.stability(model, table),
    "permutation_test": lambda model, table: stats.permutation_test(model, table),
    "group_ellipses": lambda model, table: stats.group_ellipses(model, table, GROUPS),
    "clusters": lambda model, table: stats.clusters(model, 3, table=table),
    "report": lambda model, table: fastca.report.render(model, table),
    "profiles": lambda model, table: fastca.plot.profiles(table),
    "MCA": lambda model, table: fastca.MCA().fit(table),
    "JointCA": lambda model, table: fastca.JointCA().fit(table),
}


@pytest.mark.parametrize("name", NEEDS_THE_TABLE)
def test_a_dask_table_is_refused_and_not_gathered(expected, name, nothing_is_computed):
    with pytest.raises(ValueError, match="Dask"):
        NEEDS_THE_TABLE[name](expected, in_blocks(COUNTS))


NEEDS_THE_ROWS = {
    "clusters": lambda model: stats.clusters(model, 3),
    "reconstitute": lambda model: stats.reconstitute(model, ["doc0"]),
    "stability": lambda model: stats.stability(model, COUNTS),
    "confidence_ellipses": lambda model: stats.confidence_ellipses(model, COUNTS, side="columns"),
    "project_columns": lambda model: model.project_columns(COUNTS),
    "factor_map": lambda model: fastca.plot.factor_map(model),
    "contributions": lambda model: fastca.plot.contributions(model, side="rows"),
    "report": lambda model: fastca.report.render(model),
}


@pytest.mark.parametrize("name", NEEDS_THE_ROWS)
def test_lazy_rows_are_refused_and_not_gathered(model, name, nothing_is_computed):
    with pytest.raises(ValueError, match="lazy Dask array"):
        NEEDS_THE_ROWS[name](model)


def test_rows_of_a_dask_table_are_not_reordered(expected):
    table = fastca.Table(in_blocks(COUNTS), np.array(DOCUMENTS[::-1]))
    with pytest.raises(ValueError, match="rows of a Dask table cannot be matched by label"):
        expected.project_columns(table)
