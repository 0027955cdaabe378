"""Maps and charts, drawn with matplotlib. Each function takes and returns `Axes`."""

from fastca.base.extras import require

require("matplotlib", "plot", "Plotting")

from fastca.plot.charts import contributions, scree  # noqa: E402
from fastca.plot.maps import draw_map, factor_map  # noqa: E402
from fastca.plot.shares import profiles  # noqa: E402
from fastca.plot.survey import category_map, individual_map  # noqa: E402
from fastca.plot.text import text_map  # noqa: E402
from fastca.results.layers import Layer  # noqa: E402

__all__ = [
    "Layer",
    "category_map",
    "contributions",
    "draw_map",
    "factor_map",
    "individual_map",
    "profiles",
    "scree",
    "text_map",
]
