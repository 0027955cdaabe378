"""What the report says of texts: groups, keywords, typical documents, stability and clusters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fastca import stats
from fastca.report.sections import Section
from fastca.results.colours import GROUP_COLOURS
from fastca.results.layers import axis_titles
from fastca.results.scalings import Side
from fastca.results.text_layers import text_layers as layers
from fastca.results.wording import clipped, short_label

__all__ = ["layers", "sections"]

_AXES = 5
_RESAMPLES = 5
_FEWEST_TO_CLUSTER = 6


def sections(model: Any, table: Any = None) -> list[Section]:
    """Return what the model has the data for. It keeps its own counts, so `table` is not used."""
    parts = [] if model.groups_ is None else list(_groups(model))
    if model.n_components_:
        parts += [_documents(model), *_stability(model), *_clusters(model)]
    return parts


def _groups(model: Any) -> Iterator[Section]:
    found = stats.text_keywords(model) if model.has_documents else None
    groups = stats.text_groups(model, found=found).sort_values(
        "documents", ascending=False, kind="stable"
    )
    shown = groups.assign(
        cos2=groups["cos2"].map("{:.0%}".format), keywords=_joined(groups["keywords"])
    )
    yield Section(
        "Groups",
        "A group that the first plane shows poorly (a low cos²) differs from the rest along other "
        "axes: read its keywords, not its place on the map.",
        {"": shown.rename(columns={"cos2": "shown on axes 1 and 2"})},
    )
    if found is None:
        return
    note = (
        "Words that a group uses more than the others do, surest first. The tests take each "
        "document as one observation, and p is adjusted for the false discovery rate. A log₂ ratio "
        "of 1 means twice as frequent."
    )
    largest = groups[groups["keywords"].map(bool)]["group"]
    if largest.empty:
        note = "No word sets a group apart by more than chance would, with this many documents."
    elif len(largest) > len(GROUP_COLOURS):
        note += f" Showing the {len(GROUP_COLOURS)} largest groups."
    names = {"term": "word", "documents": "documents", "documents_elsewhere": "elsewhere"}
    names |= {"log2_ratio": "log₂ ratio", "p_adjusted": "p"}
    tables = {
        clipped(name): found.loc[found["group"] == name, list(names)].rename(columns=names)
        for name in largest[: len(GROUP_COLOURS)]
    }
    yield Section("Keywords", note, tables)


def _documents(model: Any) -> Section:
    tables = {}
    for axis, title in enumerate(axis_titles(model)[:_AXES], 1):
        documents = model.describe_axis(axis).documents.drop(columns="coordinate")
        if not model.has_documents:
            documents = documents.drop(columns=["words", "snippet"])
        documents["document"] = documents["document"].map(short_label)
        tables[title] = documents.rename(columns={"cos2": "cos²", "snippet": "opening"})
    note = (
        "Documents of at least average length that point most nearly along each axis, with the "
        "words that put them there."
    )
    return Section("Typical documents", note, tables)


def _stability(model: Any) -> Iterator[Section]:
    if model.unit_ == "words" or not model.has_documents:
        return
    heading = "Is an axis noise?"
    try:
        axes = stats.text_stability(model, _AXES, n_resamples=_RESAMPLES)
    except ValueError:  # A report on three documents is still worth having.
        yield Section(heading, "There are too few documents to tell.")
        return
    note = (
        f"The documents were split at random into halves, {_RESAMPLES} times, and each half was "
        "analysed alone. Similarity is the cosine between the two versions of an axis: near 1, "
        "other documents of the same kind would give it again. Tied axes count as one plane."
    )
    shown = axes[["axis", "similarity", "lowest"]].assign(
        **{"tied with": _joined(axes["tied_with"])},
        verdict=np.select(
            [axes["stable"], axes["above_noise"]], ["stable", "real, but imprecise"], "may be noise"
        ),
    )
    yield Section(heading, note, {"": shown})


def _clusters(model: Any) -> Iterator[Section]:
    tables = {}
    sides: dict[str, Side] = {model.unit_: "rows"}
    sides["words"] = "columns"  # With a window the rows are the words again.
    for noun, side in sides.items():
        if getattr(model, f"{side}_").active.sum() >= _FEWEST_TO_CLUSTER:
            frame = stats.text_clusters(model, side=side).to_frame()
            if "keywords" in frame:
                frame = frame.drop(columns="members")
            frame["mass"] = frame["mass"].map("{:.1%}".format)
            frame.iloc[:, -1] = _joined(frame.iloc[:, -1])
            tables[f"Clusters of {noun}"] = frame
    if tables:
        note = (
            "Ward's method on the fitted axes, cut where joining further would cost most. "
            "More axes give finer clusters."
        )
        yield Section("Clusters", note, tables)


def _joined(lists: pd.Series) -> pd.Series:
    return lists.map(lambda items: ", ".join(map(str, items)))
