"""Maps of a survey: its categories, and its individuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fastca.base.ranking import largest
from fastca.plot.maps import draw_map
from fastca.results.categories import Categories
from fastca.results.layers import Layer, Supplementary, importance, supplementary_layers
from fastca.results.scalings import axis_positions
from fastca.stats.structured import group_analysis

# More ellipses than this hide one another.
_MOST_ELLIPSES = 12
_MOST_LABELS = 36


def category_map(
    model: Any,
    *,
    variables: Any = None,
    supplementary: Categories | Sequence[Categories] = (),
    **options: Any,
) -> Axes:
    """Draw the categories of an `MCA` or a `JointCA`, coloured by variable.

    Of many categories, those that contribute more than average to the axes shown get a label.

    Parameters
    ----------
    variables : the active variables to show; by default all
    supplementary : from `model.project_variables`, drawn hollow
    **options : `axes`, `labels`, `ax` and the other options of `draw_map`
    """
    if not hasattr(model, "categories_"):
        raise ValueError("category_map needs a fitted MCA or JointCA. For a table, use factor_map.")
    extra = [supplementary] if isinstance(supplementary, Categories) else supplementary
    layers = [model.categories_.layer(variables), *(categories.layer() for categories in extra)]
    active = layers[0].points
    if len(active) > _MOST_LABELS and not options.keys() & {"labels", "label_by"}:
        inertias = importance(active, axis_positions(_axes(model, options), model.n_components_))
        chosen = largest(inertias, min(_MOST_LABELS, np.sum(inertias >= inertias.mean())))
        others = [label for layer in layers[1:] for label in layer.points.labels]
        options["labels"] = [*active.labels[chosen], *others[:_MOST_LABELS]]
        share = inertias[chosen].sum() / inertias.sum()
        options.setdefault(
            "caption",
            f"The {len(chosen)} labelled categories of {len(active):,} hold {share:.0%} "
            "of the inertia shown.",
        )
    return draw_map(model, layers, **options)


def _axes(model: Any, options: dict[str, Any]) -> list[int]:
    axes = options.get("axes")
    return np.atleast_1d([1, 2][: model.n_components_] if axes is None else axes).tolist()


def individual_map(
    model: Any,
    groups: Any = None,
    crossed_with: Any = None,
    *,
    kappa: float | None = 2.0,
    supplementary: Supplementary = (),
    **options: Any,
) -> Axes:
    """Draw the active individuals, and for groups their means and concentration ellipses.

    Parameters
    ----------
    groups, crossed_with : as for `fastca.stats.group_analysis`
    kappa : the ellipses' radius in standard deviations, or None. Up to 12 groups get one
    supplementary : pairs such as `("rows", model.project_rows(new))`, drawn hollow
    **options : `axes`, `labels`, `ax` and the other options of `draw_map`
    """
    options.setdefault("fade", False)
    extra = supplementary_layers(supplementary)
    if groups is None:
        rows = model.rows_.to_host()
        return draw_map(
            model, [Layer(rows.take(rows.active), "rows", "Individuals"), *extra], **options
        )
    found, axes = group_analysis(model, groups, crossed_with), _axes(model, options)
    notes = ["Diamonds are group means."]
    if kappa is not None and len(axes) == 2 and len(found) <= _MOST_ELLIPSES:
        options.setdefault("ellipses", found.ellipses((axes[0], axes[1]), kappa))
        share = -np.expm1(-(kappa**2) / 2)
        notes.append(f"An ellipse would hold {share:.0%} of a normally spread group.")
    options.setdefault("caption", " ".join(notes))
    return draw_map(model, [*found.layers(), *extra], **options)
