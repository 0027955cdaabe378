"""Puts the report together."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from fastca import __version__
from fastca.base.arrays import to_host
from fastca.base.extras import require
from fastca.report.map_data import MOST_AXES, layer_data, script_json
from fastca.report.poles import axis_poles
from fastca.report.sections import Section, shown_table
from fastca.results import outliers
from fastca.results.colours import SIDE_COLOURS
from fastca.results.layers import Supplementary, axis_titles, inertia_shares, supplementary_layers
from fastca.results.scalings import SCALINGS
from fastca.storage.atomic import new_file

# For each kind of model, the module that defines `layers(model)` and `sections(model, table)`.
_KINDS = {
    "CA": "fastca.report.table",
    "SurveyModel": "fastca.report.survey",
    "TextCA": "fastca.report.text",
}


def render(
    model: Any,
    table: Any = None,
    *,
    supplementary: Supplementary = (),
    sections: Iterable[Section] = (),
) -> str:
    """Return the report on a fitted model as HTML.

    Parameters
    ----------
    table : the table that was fitted. Without it the strongest cells are left out
    supplementary : pairs such as `("rows", model.project_rows(new))`, added to the map
    sections : further sections, of your own
    """
    kind = _kind(model)
    layers = [*kind.layers(model), *supplementary_layers(supplementary)]
    titles = axis_titles(model)
    points = layer_data(layers) if titles else []
    return _template().render(
        summary=model.summary(),
        titles=titles[:MOST_AXES],
        n_axes=len(titles),
        scalings=SCALINGS,
        selection=" ".join(_selection_notes(points, len(titles))),
        poles=axis_poles(model, layers),
        sections=[*kind.sections(model, table), *sections],
        data=script_json(_script_data(model, titles, points)),
        plotly=require("plotly.offline", "report", "The report").get_plotlyjs(),
        version=__version__,
    )


def write(model: Any, path: str | PathLike[str], table: Any = None, **options: Any) -> None:
    """Write the report to `path`, all at once or not at all. The options are those of `render`."""
    html = render(model, table, **options)
    with new_file(Path(path)) as draft:
        draft.write_text(html, encoding="utf-8")


def _kind(model: Any) -> Any:
    names = (base.__name__ for base in type(model).__mro__)
    return import_module(_KINDS[next((name for name in names if name in _KINDS), "CA")])


def _asset(name: str) -> str:
    return (files("fastca.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def _template() -> Any:
    jinja2 = require("jinja2", "report", "The report")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(
        _asset("page.html"), {"asset": _asset, "shown_table": shown_table}
    )


def _script_data(model: Any, titles: list[str], points: list[dict[str, Any]]) -> dict[str, Any]:
    shares = inertia_shares(model)
    return {
        "titles": titles[:MOST_AXES],
        "layers": points,
        "scalings": {name: scaling._asdict() for name, scaling in SCALINGS.items()},
        "outliers": {"rules": outliers.RULES, "noSpread": outliers.NO_SPREAD},
        "scree": {
            "heights": (to_host(model.eigenvalues_) if shares is None else shares).tolist(),
            "areShares": shares is not None,
            "colours": list(SIDE_COLOURS.values()),
        },
    }


def _selection_notes(points: list[dict[str, Any]], n_axes: int) -> Iterator[str]:
    cut = [
        f"{len(layer['labels']):,} of {layer['total']:,} {layer['name'].lower()}"
        for layer in points
        if len(layer["labels"]) < layer["total"]
    ]
    if cut:
        yield (
            f"To stay small, this file holds a selection: {' and '.join(cut)} (the main "
            "contributors, the heaviest, and a random sample). Search finds only those."
        )
    if n_axes > MOST_AXES:
        yield f"The map offers the first {MOST_AXES} of {n_axes} axes."
