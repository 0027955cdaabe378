"""Made-up surveys, and the textbook analysis of them with dense matrices."""

import numpy as np
import pandas as pd

from tests.shared import reference


def survey(n=300, levels=(3, 4, 2, 5, 3, 4), seed=0):
    """Return answers that two hidden traits drive, as text."""
    rng = np.random.default_rng(seed)
    traits = rng.standard_normal((n, 2))
    columns = {}
    for number, size in enumerate(levels):
        scores = traits @ rng.standard_normal((2, size)) + rng.gumbel(size=(n, size))
        columns[f"q{number}"] = np.array(list("abcdefghij"))[scores.argmax(axis=1)]
    return pd.DataFrame(columns)


def indicator(frame):
    return pd.get_dummies(frame, prefix_sep=":", dtype=float)


def dense_analysis(table, weights=None, kept=None, inside=None, n_axes=3):
    """Return σ, and all rows' and columns' principal coordinates and squared distances."""
    table = np.asarray(table, dtype=float)
    n_questions = table[0].sum()
    whole = np.ones(len(table)) if weights is None else np.asarray(weights, dtype=float)
    own = whole if inside is None else whole * np.asarray(inside)
    kept = np.ones(table.shape[1], dtype=bool) if kept is None else np.asarray(kept)
    p, phi = own / own.sum(), whole @ table / whole.sum()
    scaled = (table - p @ table) / np.sqrt(n_questions * phi)
    left, values, right = np.linalg.svd(np.sqrt(p)[:, None] * scaled[:, kept], full_matrices=False)
    return {
        "values": values,
        "rows": scaled[:, kept] @ right[:n_axes].T,
        "columns": (scaled.T * np.sqrt(p)) @ left[:, :n_axes] / np.sqrt(phi / n_questions)[:, None],
        "row_distances": np.square(scaled[:, kept]).sum(axis=1),
        "column_distances": p @ scaled**2 * n_questions / phi,
    }


def signs(found, expected):
    return np.sign(np.sum(np.asarray(found) * np.asarray(expected), axis=0))


def assert_matches(model, expected, tol=1e-9):
    n_axes = model.n_components_
    flip = signs(model.rows_.principal, expected["rows"])
    for found, wanted in (
        (model.singular_values_, expected["values"][:n_axes]),
        (model.total_inertia_, np.sum(expected["values"] ** 2)),
        (model.rows_.principal * flip, expected["rows"]),
        (model.columns_.principal * flip, expected["columns"]),
        (model.rows_.squared_distances, expected["row_distances"]),
        (model.columns_.squared_distances, expected["column_distances"]),
    ):
        np.testing.assert_allclose(found, wanted, rtol=tol, atol=tol)


def _categoricals(names, levels, codes):
    columns = zip(names, levels, np.array(codes).T, strict=True)
    return pd.DataFrame(
        {name: pd.Categorical.from_codes(own, kinds) for name, kinds, own in columns}
    )


class Reference:
    """One analysis that was run in R."""

    def __init__(self, name):
        file = reference(name)
        self.input, self.options = file["input"], file["options"]
        self.expected = {key: np.array(value) for key, value in file["expected"].items()}
        self.answers = self.frame("variables", "levels", "codes")
        self.exclude = {}
        for label in self.options.get("excluded_labels", ()):
            variable, level = label.split(":")
            self.exclude.setdefault(variable, []).append(level)

    def frame(self, *keys):
        return _categoricals(*(self.input[key] for key in keys))

    @property
    def supplementary(self):
        return self.frame(*(f"supplementary_{key}" for key in ("variables", "levels", "codes")))

    def check(self, found, tol=1e-8):
        """Compare every expected result. One that `found` lacks is a failure."""
        for key, expected in self.expected.items():
            value = np.asarray(found[key])
            if key.startswith("row_"):
                value = value[: self.options.get("reported_rows")]
            if expected.dtype.kind == "U":
                assert value.tolist() == expected.tolist(), key
            else:
                np.testing.assert_allclose(value, expected, rtol=tol, atol=tol, err_msg=key)
