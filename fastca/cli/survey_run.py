"""The analysis behind `fastca mca`: the fit, what is supplementary, and the groups."""

from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fastca.cli import options
from fastca.cli.results import present, say
from fastca.cli.survey_roles import Roles, by_variable, rows_with
from fastca.models.joint_ca import JointCA
from fastca.models.mca import MCA
from fastca.report import survey as report
from fastca.report.sections import Section, text_table
from fastca.results import summary
from fastca.stats.structured import group_analysis


@dataclass
class _Extras:
    """What goes on the map, into CSV files and into the report, beside the fit itself."""

    layers: list[Any] = field(default_factory=list)
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)


def analyse(args: Namespace, frame: pd.DataFrame, roles: Roles) -> None:
    """Fit the model that the options describe, and present it."""
    aside = None
    if args.supplementary_rows:
        mask = rows_with(frame, args.supplementary_rows)
        frame, aside = frame[~mask], frame[mask]
    model = _estimator(args, roles).fit(
        frame[roles.active],
        sample_weight=frame[args.weight].to_numpy() if args.weight else None,
        subcloud=rows_with(frame, args.subcloud) if args.subcloud else None,
    )
    model.read_with_ = args.id, args.missing
    extras = _Extras()
    if aside is not None and len(aside):
        extras.layers.append(("rows", model.project_rows(aside)))
    if model.n_components_:
        _add_variables(extras, model, frame, roles)
        if roles.groups:
            _add_groups(extras, model, frame[roles.groups])
    present(
        args, model, supplementary=extras.layers, frames=extras.frames, sections=extras.sections
    )
    for section in extras.sections:
        say(_as_text(section))


def _as_text(section: Section) -> str:
    tables = {}
    for caption, frame in section.tables.items():
        shown = text_table(
            frame.rename(index=summary.short_label) if frame.index.nlevels == 1 else frame
        )
        tables[caption] = pd.DataFrame(shown.rows, columns=shown.headers).replace(
            "−", "-", regex=True
        )
    return str(summary.Summary(section.heading, [], tables, []))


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
        extras.layers.append(("columns", categories.points))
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
    extras.sections.append(report.group_section(groups))
