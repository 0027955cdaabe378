"""Analyse a survey: a row for each respondent, and a column for each question."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastca.cli import options
from fastca.cli.startup import import_scikit_learn

if TYPE_CHECKING:
    from fastca.results.points import Points


def _frequency(text: str) -> float:
    try:
        return (
            int(text) if text.isdecimal() else float(text.rstrip("%")) / (100 if "%" in text else 1)
        )
    except ValueError:
        raise ArgumentTypeError(
            f"expected a share such as 0.05, or a count; got {text!r}"
        ) from None


def _several(metavar: str) -> dict[str, Any]:
    return {"action": "extend", "nargs": "+", "default": [], "metavar": metavar}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "survey", type=Path, metavar="SURVEY", help="a CSV, TSV, .xlsx or Parquet file"
    )
    options.add_model_options(parser)
    options.add_output_options(parser)

    add = parser.add_argument_group(
        "columns (a list may hold patterns, such as 'q5_*')"
    ).add_argument
    columns = _several("COLUMN")
    add("--variables", **columns, help="the active variables (default: all without another role)")
    add("--id", metavar="COLUMN", help="the respondents' labels")
    add("--drop", **columns, help="leave these out")
    add("--keep", **columns, help="analyse these although they look like identifiers")
    add("--weight", metavar="COLUMN", help="the respondents' weights")
    add("--supplementary", **columns, help="categorical variables that do not shape the axes")
    add("--numeric", **columns, help="numbers, to correlate with the axes")
    add("--groups", **columns, help="split the individuals by one variable, or by two crossed")
    add("--multiple", **columns, help="these hold several answers in a cell")
    add("--separator", default=";", metavar="TEXT", help="between those answers (default: ;)")
    add(
        "--ticks",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME COLUMN", "COLUMN"),
        help="a multiple-answer question's name, and its 0/1 columns; may be repeated",
    )
    add("--missing", **_several("TEXT"), help="answers that mean the same as a blank, such as NA")
    add("--decimal", choices=".,", metavar="MARK", help="of weights and numbers: . or ,")

    add = parser.add_argument_group("analysis").add_argument
    add(
        "--method",
        choices=("indicator", "burt", "adjusted", "joint"),
        default="indicator",
        help="joint is joint CA (default: %(default)s)",
    )
    add("--exclude", **_several("VARIABLE:LEVEL"), help="specific MCA, without these categories")
    add("--exclude-missing", action="store_true", help="exclude every missing answer")
    add("--min-frequency", type=_frequency, metavar="F", help="exclude rarer levels: 0.05, or 30")
    add("--subcloud", **_several("COLUMN:VALUE"), help="class specific analysis of these rows")
    add("--supplementary-rows", **_several("COLUMN:VALUE"), help="only project these rows")
    add("--frequency-weights", action="store_true", help="a weight counts identical respondents")
    options.add_coordinates_option(add)
    options.add_reader_options(parser)


def run(args: Namespace) -> None:
    import_scikit_learn()
    from fastca.cli.survey_roles import Roles, matching
    from fastca.cli.survey_run import analyse
    from fastca.io import open_records, read_survey

    records = open_records(args.survey, **options.reader_parameters(args))
    weight = matching([args.weight] if args.weight else [], records.header, "--weight")
    if len(weight) > 1:
        raise ValueError(f"--weight takes one column, but {args.weight!r} fits {len(weight)}.")
    args.weight = weight[0] if weight else None
    frame = read_survey(
        records,
        id_column=args.id,
        numeric=[*weight, *matching(args.numeric, records.header, "--numeric")],
        multiple=matching(args.multiple, records.header, "--multiple"),
        missing=args.missing,
        decimal=args.decimal,
        progress=options.shows_progress(args),
    )
    analyse(args, frame, Roles.of(args, list(frame.columns)))


def project(model: Any, args: Namespace) -> tuple[str, "Points"]:
    """Place new respondents, read as the fitted ones were."""
    from fastca.cli.results import say
    from fastca.io import open_records, read_survey
    from fastca.survey.frames import NOTES

    records = open_records(args.new, **options.reader_parameters(args))
    id_column, missing = getattr(model, "read_with_", (None, ()))
    delimited = {str(question.name) for question in model.questions_ if question.delimiter}
    frame = read_survey(
        records,
        id_column=id_column if id_column in records.header else None,
        multiple=delimited.intersection(records.header),
        missing=missing,
        progress=options.shows_progress(args),
    )
    for note in frame.attrs[NOTES]:
        say(note)
    # A file's names are text, whatever the fitted ones were.
    names = {str(name): name for name in model.columns_in_}
    return "rows", model.project_rows(frame.rename(columns=names))
