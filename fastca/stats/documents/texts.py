"""The statistics of a `TextCA`: each picks the table and the unit that suit its kind of rows."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.checks import check_count
from fastca.results.scalings import Side, axis_positions
from fastca.stats.clustering import Clusters, clusters
from fastca.stats.documents.group_positions import group_ellipses
from fastca.stats.documents.keyness import keywords
from fastca.stats.ellipses import Ellipses
from fastca.stats.noise.resampling import stability


def text_keywords(model: Any, groups: Any = None, **options: Any) -> pd.DataFrame:
    """Return the `keywords` of the model's groups, or of any other grouping of its documents."""
    return keywords(model.counts_, _groups(model) if groups is None else groups, **options)


def text_groups(model: Any, axes: Any = None, *, found: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return a line for each group: its `documents`, `words`, `cos2` on `axes`, and `keywords`.

    The axes are by default the first two. `found` spares finding the keywords again.
    """
    groups, points = _groups(model), model.group_points_
    if found is None and model.has_documents:
        found = text_keywords(model)
    terms = {} if found is None else found.groupby("group", sort=False)["term"].agg(list).to_dict()
    plane = slice(2) if axes is None else axis_positions(axes, model.n_components_)
    codes, n = groups.codes.astype(np.intp) + 1, len(points) + 1
    return pd.DataFrame(
        {
            "group": points.labels,
            "documents": np.bincount(codes, minlength=n)[1:],
            "words": np.bincount(codes, model.documents_.known_words, n)[1:].astype(np.int64),
            "cos2": points.cos2[:, plane].sum(axis=1),
            "keywords": [terms.get(name, []) for name in points.labels],
        }
    )


def text_stability(model: Any, n_axes: int | None = None, **options: Any) -> pd.DataFrame:
    """Return the `stability` of the first axes under resampled documents (or words)."""
    ca = copy(model.ca_)
    if n_axes is not None:
        check_count(n_axes, "n_axes")
        ca.rows_, ca.columns_ = ca.rows_.on_axes(slice(n_axes)), ca.columns_.on_axes(slice(n_axes))
        ca.singular_values_ = ca.columns_.singular_values
    if model.unit_ == "groups":
        return stability(ca, model.counts_, groups=model.groups_, **options)
    return stability(ca, model.table_, **options)


def text_clusters(
    model: Any, n_clusters: int | None = None, *, side: Side = "rows", **options: Any
) -> Clusters:
    """Return `clusters` of the rows, with keywords if they are documents, or of the words."""
    has_keywords = side == "rows" and model.unit_ == "documents" and model.has_documents
    table = model.counts_ if has_keywords else None
    return clusters(model, n_clusters, side=side, table=table, **options)


def text_ellipses(model: Any, **options: Any) -> Ellipses:
    """Return the `group_ellipses`, which resample documents."""
    if model.unit_ == "words":
        raise ValueError("Ellipses need a model of documents or of groups, not one with a window.")
    table = model.counts_ if model.unit_ == "groups" else model.table_
    return group_ellipses(model.ca_, table, _groups(model), **options)


def _groups(model: Any) -> pd.Categorical:
    if model.groups_ is None:
        raise ValueError("This model has no groups. Pass groups= to fit.")
    return model.groups_
