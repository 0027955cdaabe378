"""Documents in groups, and a model that was fitted to the groups' sums."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from fastca.base.errors import listed
from fastca.stats.inputs import fitted_clouds, fitted_table, margins
from fastca.tables.labels import as_labels, check_same_order, label_index
from fastca.tables.table import Table


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each document's position among `names`, or −1 if it takes no part."""

    codes: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, groups: Any, documents: Table) -> "Grouping":
        """Sort the groups (a categorical keeps its order), leaving out empty documents."""
        labels = as_labels(groups, documents.shape[0], "groups")
        check_same_order(groups, documents.row_labels, "groups")
        # NumPy would lose a categorical's order, and make floats of integers with gaps.
        is_pandas = isinstance(getattr(groups, "dtype", None), pd.api.extensions.ExtensionDtype)
        codes, names = pd.factorize(groups if is_pandas else labels, sort=True)
        if not len(names):
            raise ValueError("No document has a group: every entry of groups is missing")
        is_filled = margins(documents.counts)[0] > 0
        return cls(np.where(is_filled, codes, -1), np.asarray(names))

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def summing(self, weights: np.ndarray | None = None) -> sp.csr_array:
        """Return the groups × documents matrix that sums documents with these weights."""
        members = np.flatnonzero(self.codes >= 0).astype(np.int32)
        values = np.ones(len(members)) if weights is None else weights[members]
        cells = self.codes[members].astype(np.int32), members
        return sp.csr_array((values, cells), (len(self.names), len(self.codes)), dtype=np.float64)


def fitted_groups(model: Any, documents: Table, grouping: Grouping) -> Grouping:
    """Return the grouping in the order of the model's rows, which must be the groups' sums."""
    labels = fitted_clouds(model)[0].labels
    index = label_index(labels)
    positions = index.get_indexer_for(label_index(grouping.names))
    if np.any(positions[: len(grouping.names)][grouping.sizes > 0] < 0) or index.has_duplicates:
        raise ValueError(
            f"The model's rows ({listed(labels, 3)}) are not the groups "
            f"({listed(grouping.names, 3)}). Fit the groups' sums, labelled with their names."
        )
    grouping = Grouping(np.append(positions, -1)[grouping.codes], labels)
    fitted_table(model, Table(grouping.summing() @ documents.counts, None, documents.column_labels))
    return grouping
