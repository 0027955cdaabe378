"""Analyse a table of counts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fastca.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE")
    options.add_model_options(parser)
    options.add_output_options(parser)
    options.add_reader_options(parser)


def run(args: Namespace) -> None:
    from fastca.cli.results import present
    from fastca.io import read_table
    from fastca.models.ca import CA

    table = read_table(args.table, **options.reader_parameters(args))
    present(args, CA(**options.model_parameters(args)).fit(table), table)
