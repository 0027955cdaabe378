"""What the report says of a plain table: its strongest cells."""

from typing import Any

from fastca import stats
from fastca.base.arrays import to_host
from fastca.report.sections import Section
from fastca.results.layers import Layer, model_layers
from fastca.results.wording import percent
from fastca.stats.inputs import fitted_table

_CELLS = 20
_CELL_HEADERS = {"row_share": "share of row", "adjusted_residual": "adjusted residual"}


def layers(model: Any) -> list[Layer]:
    """Return what the map of a plain table shows."""
    return model_layers(model)


def sections(model: Any, table: Any) -> list[Section]:
    """Return the cells that depart most from independence, if there is a table to find them in."""
    if table is None:
        return []
    note = (
        "These cells differ most from what the row and column totals alone would give. A positive "
        "residual means more than expected. Among many cells, some large residuals arise by "
        "chance, above all where little is expected."
    )
    active = {side: to_host(getattr(model, f"{side}_").active) for side in ("rows", "columns")}
    subsets = {side: mask for side, mask in active.items() if not mask.all()}
    cells = stats.cells(fitted_table(model, table), n=_CELLS, **subsets)
    cells["row_share"] = cells["row_share"].map(percent)
    cells = cells.set_index(["row", "column"]).rename(columns=_CELL_HEADERS)
    return [Section("Strongest cells", note, {"": cells})]
