"""Place new rows, documents or respondents on the axes of a saved model."""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from fastca.cli import options
from fastca.cli.startup import import_scikit_learn

# The command that fits a kind of model also knows how to read new data for it. Its module has
# `project(model, args) -> (side, points)` and may have `add_project_arguments(parser)`.
_COMMAND_OF_MODEL = {
    "CA": "fit",
    "JointCA": "mca",
    "MCA": "mca",
    "TextCA": "text",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a saved model, or the folder that --out wrote")
    add("new", type=Path, metavar="NEW", help="a file of the kind that the model was fitted on")
    options.add_device_option(add)
    options.add_output_options(parser, report=False)
    options.add_reader_options(parser)
    for name in dict.fromkeys(_COMMAND_OF_MODEL.values()):
        command = import_module(f"fastca.cli.{name}")
        if hasattr(command, "add_project_arguments"):
            command.add_project_arguments(parser)


def run(args: Namespace) -> None:
    from fastca.cli.results import describe, refuse_overwriting_input, say, write_points
    from fastca.models.loading import MODEL_FILE, load
    from fastca.storage.atomic import new_files

    if args.out and (args.out / MODEL_FILE).exists():
        raise ValueError(f"{args.out} holds the results of a fit. Choose another folder for --out.")
    import_scikit_learn()
    model = load(args.model)
    for estimator in (model, *vars(model).values()):
        if hasattr(estimator, "fit"):
            estimator.device = args.device  # This machine may lack the GPU that fitted it.
    command = import_module(f"fastca.cli.{_COMMAND_OF_MODEL[type(model).__name__]}")
    side, points = command.project(model, args)
    say(describe(points, f"new {side[:-1]}"))
    if args.out:
        name = f"{side}.csv"
        refuse_overwriting_input(args, [name])
        with new_files(args.out) as folder:
            write_points(folder / name, [points], options.shows_progress(args))
        say(f"\nWrote {name} to {args.out}")
