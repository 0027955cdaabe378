"""What the map of a `TextCA` shows, in a plot or in the report."""

from typing import Any

import numpy as np
import pandas as pd

from fastca.results.colours import GROUP_COLOURS
from fastca.results.layers import Layer


def text_layers(model: Any, documents: bool = True) -> list[Layer]:
    """Return the groups, if there are any, the words, and the documents behind them."""
    if not hasattr(model, "documents_"):
        raise ValueError("text_map needs a fitted TextCA. For a table, use factor_map.")
    layers = [Layer(model.columns_, "columns", "Words", model.word_groups_)]
    if (groups := model.group_points_) is not None:
        role: Any = "centres" if len(groups) <= len(GROUP_COLOURS) else "points"
        names = pd.Categorical.from_codes(np.arange(len(groups)), dtype=model.groups_.dtype)
        layers.insert(0, Layer(groups, "rows", "Groups", names, role))
    if documents and model.unit_ != "words":
        layers.append(Layer(model.documents_, "rows", "Documents", model.groups_, "background"))
    return layers
