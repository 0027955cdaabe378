"""The analysis behind `fastca mca`: the fit, what is supplementary, and the groups."""

from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.errors import counted, listed
from fastca.cli import options
from fastca.cli.results import present
from fastca.cli.survey_roles import Roles, by_variable, rows_with
from fastca.models.survey.joint_ca import JointCA
from fastca.models.survey.mca import MCA
from fastca.report import survey as report
from fastca.report.sections import Section, shown_table
from fastca.results.layers import Layer
from fastca.results.wording import short_label, text_table
from fastca.stats.structured import group_analysis

_PRINTED_LINES = 30


@dataclass
class _Extras:
    """The arguments of `present`: what goes beside the fit, on the map, in files and in tables."""

    supplementary: list[Any] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    frames: dict[str, Any] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)


def analyse(args: Namespace, frame: pd.DataFrame, roles: Roles) -> None:
    """Fit the model that the options describe, and present it."""
    aside = None
    if args.supplementary_rows:
        mask = rows_with(frame, args.supplementary_rows)
        frame, aside = frame[~mask], frame[mask]
    model = _estimator(args, roles).fit(
        frame[roles.active],
        sample_weight=_weights(frame[args.weight]) if args.weight else None,
        subcloud=rows_with(frame, args.subcloud) if args.subcloud else None,
    )
    model.read_with_ = args.id, args.missing
    extras = _Extras()
    if aside is not None and len(aside):
        extras.supplementary.append(("rows", model.project_rows(aside)))
    if model.n_components_:
        _add_variables(extras, model, frame, roles)
        if roles.groups:
            _add_groups(extras, model, frame[roles.groups])
    present(args, model, printed=list(map(_as_text, extras.sections)), **vars(extras))


def _weights(column: pd.Series) -> np.ndarray:
    if len(bad := column.index[~(column >= 0)]):
        raise ValueError(
            f"The weight in column {column.name!r} is blank or negative for "
            f"{counted(len(bad), 'respondent')}: {listed(bad, 3)}. Write 0 to leave one out."
        )
    return column.to_numpy()


def _as_text(section: Section) -> str:
    """Lay out a section of the report for a terminal, with the top of any long table."""
    tables = {}
    for caption, frame in section.tables.items():
        headers, _, rows, _ = shown_table(frame.head(_PRINTED_LINES))
        cells = [[short_label(cell).replace("−", "-") for cell in row] for row in rows]
        cut = f" (the first {len(rows)} of {len(frame):,})" if len(rows) < len(frame) else ""
        tables[f"{section.heading}: {caption.lower()}{cut}"] = pd.DataFrame(cells, columns=headers)
    return "\n\n".join(f"{name}\n{text_table(table)}" for name, table in tables.items())


def _estimator(args: Namespace, roles: Roles) -> MCA | JointCA:
    coding = roles.coding(roles.active)
    parameters = {
        "exclude": by_variable(
            args.exclude, [*roles.active, *coding["multiple"]], "active category"
        ),
        **coding,
        **options.model_parameters(args),
        **options.given(
            args, "exclude_missing", "min_frequency", "frequency_weights", "coordinates"
        ),
    }
    if args.method != "joint":
        return MCA(method=args.method, **parameters)
    if parameters.keys() & {"solver", "random_state"}:
        raise ValueError("Joint CA has an iteration of its own, and takes no --solver or --seed.")
    return JointCA(**parameters)


def _add_variables(extras: _Extras, model: Any, frame: pd.DataFrame, roles: Roles) -> None:
    sets, categories, correlations = [model.categories_], None, None
    if roles.supplementary:
        coding = roles.coding(roles.supplementary)
        categories = model.project_variables(frame[roles.supplementary], **coding)
        sets.append(categories)
        extras.layers.append(categories.layer())
    for name, method in ("categories.csv", "to_frame"), ("variables.csv", "variables_frame"):
        extras.frames[name] = pd.concat(
            getattr(own, method)().assign(supplementary=own is categories) for own in sets
        )
    if roles.numeric:
        correlations = model.correlations(frame[roles.numeric])
        extras.frames["correlations.csv"] = correlations.add_prefix("axis_")
    extras.sections += report.supplementary_sections(categories, correlations)


def _add_groups(extras: _Extras, model: Any, columns: pd.DataFrame) -> None:
    groups = group_analysis(model, columns)
    extras.frames |= {
        "groups.csv": groups.to_frame(),
        "variance.csv": groups.decomposition().add_prefix("axis_"),
        "typicality.csv": groups.typicality(),
        "homogeneity.csv": groups.homogeneity(),
    }
    extras.layers.append(Layer(groups.centres, "rows", "Group means", role="centres"))
    extras.sections.append(report.group_section(groups))
