"""Against results computed in R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastca import CA
from fastca.base.arrays import to_host
from tests.engine.dense_reference import signs_towards
from tests.shared import reference

FILES = [
    "ca_author",
    "ca_children_supplementary",
    "ca_smoke",
    "subset_ca_author_vowels",
    "subset_ca_children_rows",
    "subset_ca_children_supplementary",
]
FIELDS = {"chi_distance": "distances", "inertia": "inertias"}


@pytest.mark.parametrize("name", FILES)
def test_reference_file(place, name):
    case = reference(name)
    given, options, expected = case["input"], case["options"], case["expected"]
    subsets = {
        side: [given[f"{side}_labels"][at] for at in options[f"subset_{side}s"]]
        for side in ("row", "column")
        if f"subset_{side}s" in options
    }
    model = CA(options["n_axes"], subset_columns=subsets.get("column")).fit(
        place(np.array(given["counts"])),
        row_labels=given["row_labels"],
        column_labels=given["column_labels"],
        subset_rows=subsets.get("row"),
    )
    clouds = {
        side: points.take(to_host(points.active))
        for side, points in (("row", model.rows_), ("column", model.columns_))
    }
    for side in "row", "column":
        if counts := given.get(f"supplementary_{side}_counts"):
            project = getattr(model, f"project_{side}s")
            clouds[f"supplementary_{side}"] = project(place(np.array(counts))).to_host()

    k = options["n_axes"]
    signs = signs_towards(expected["row_standard"], clouds["row"].standard)
    assert_allclose(model.total_inertia_, expected.pop("total_inertia"), rtol=1e-10)
    for key, attribute in (
        ("singular_values", model.singular_values_),
        ("eigenvalues", model.eigenvalues_),
        ("explained_inertia", model.explained_inertia_ratio_),
    ):
        assert_allclose(to_host(attribute), expected.pop(key)[:k], rtol=1e-10)
    for key, values in expected.items():
        cloud = next(cloud for cloud in clouds if key.startswith(cloud))
        field = key.removeprefix(f"{cloud}_")
        actual = getattr(clouds[cloud], FIELDS.get(field, field))
        actual = actual * signs if field in ("principal", "standard") else actual
        assert_allclose(actual, values, rtol=1e-10, atol=1e-10, err_msg=key)
