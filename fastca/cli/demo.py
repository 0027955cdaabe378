"""Analyse the docstrings of Python's standard library, and write their map and report."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from fastca.cli import options
from fastca.cli.startup import import_scikit_learn

_TITLE = "{:,} Python docstrings, placed by their words alone, coloured by subject"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_output_options(parser)
    parser.set_defaults(out=Path("fastca-demo"))
    parser.epilog = "The results go to the folder fastca-demo, unless --out names another."


def run(args: Namespace) -> None:
    import_scikit_learn()
    from fastca.cli.results import say
    from fastca.cli.text_results import present_texts, save_map
    from fastca.models.text.text_ca import TextCA
    from fastca.text.docstrings import CODE_WORDS, standard_library_docstrings

    model = TextCA(3, aggregate=False, min_df=5, extra_stop_words=CODE_WORDS)
    model.fit(standard_library_docstrings())
    can_draw = all(map(find_spec, ("matplotlib", "matplotlib_fontja")))
    can_report = all(map(find_spec, ("jinja2", "plotly")))
    args.no_report |= not can_report
    present_texts(args, model)
    if can_draw:
        title = _TITLE.format(len(model.documents_))
        save_map(model, args.out / "map.png", title, labels=64, keywords=16, fade=False)
        say(f"The map is {args.out / 'map.png'}")
    if not args.no_report:
        say(f"Open {args.out / 'report.html'} in a browser to explore it")
    if not (can_draw and can_report):
        say('For the map and the report, run in your clone of fastca: pip install ".[plot,report]"')
