"""Analyse raw documents: documents × terms, groups × terms, or words × words."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastca.cli import options
from fastca.cli.startup import import_scikit_learn

if TYPE_CHECKING:
    from fastca.results.points import Points

_PARAMETERS = (
    *("language", "parts_of_speech", "min_df", "max_df", "min_count", "max_features"),
    *("aggregate", "window", "window_weights", "power", "regularization"),
)


def _count_or_share(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(
            f"expected a count such as 5, or a share such as 0.1; got {text!r}"
        ) from None


def add_project_arguments(parser: ArgumentParser) -> Any:
    """Add the options that say where in a file the documents are."""
    add = parser.add_argument_group("documents").add_argument
    add("--text", action="append", metavar="COLUMN", help="of the texts; repeat to join several")
    add("--label", metavar="COLUMN", help="of the documents' names (default: id, or row numbers)")
    return add


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        type=Path,
        metavar="CORPUS",
        help="a folder of .txt files; a CSV, TSV, .xlsx, JSON Lines or Parquet file; or a .txt "
        "file with a document on each line",
    )
    options.add_model_options(parser)
    options.add_output_options(parser)
    add = add_project_arguments(parser)
    add("--group", metavar="COLUMN", help="of the groups; for a folder, 'folder' or 'file'")

    add = parser.add_argument_group("terms").add_argument
    add("--language", choices=("auto", "en", "ja"), help="default: by each text's script")
    add("--stop-words", type=Path, metavar="FILE", help="more words to leave out")
    add("--keep-function-words", action="store_true", help="do not use the built-in stop words")
    add(
        "--pos",
        dest="parts_of_speech",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="LIST",
        help="Japanese parts of speech (default: noun,verb,adjective)",
    )
    add("--min-df", type=_count_or_share, metavar="N", help="fewest documents that a term is in")
    add("--max-df", type=_count_or_share, metavar="N", help="most documents, or a share: 0.5")
    add("--min-count", type=int, metavar="N", help="fewest occurrences of a term")
    add("--max-features", type=int, metavar="N", help="keep only the N commonest terms")

    add = parser.add_argument_group("analysis").add_argument
    add(
        "--no-aggregate",
        dest="aggregate",
        action="store_false",
        help="analyse the documents, and use the groups only for colours and keywords",
    )
    add("--window", type=int, metavar="N", help="analyse words × words within N words")
    add("--window-weights", choices=("harmonic", "linear"), help="count near words more")
    add("--power", type=float, metavar="P", help="raise each count to P")
    add("--regularization", type=float, metavar="T", help="damp rare words and short documents")

    add = parser.add_argument_group("reading the result").add_argument
    add("--stability", action="store_true", help="say which of the first ten axes are noise")
    add("--clusters", type=int, metavar="N", help="cluster the rows, and describe each cluster")
    add("--near", action="append", default=[], metavar="WORD", help="list its nearest words")
    add("--map", type=Path, metavar="FILE", help="draw the map in a .png, .svg or .pdf file")
    add("--vectors", type=Path, metavar="FILE", help="write word vectors in word2vec's text format")
    options.add_reader_options(parser)


def _read(path: Path, args: Namespace) -> Any:
    from fastca.io import read_documents

    chosen = options.given(args, "text", "label", "group")
    return read_documents(path, **chosen, **options.reader_parameters(args))


def _stop_words(path: Path) -> list[str]:
    from fastca.io.text_files import open_text

    with open_text(path) as lines:
        text = " ".join(line for line in lines if not line.startswith("#"))
    return text.translate(str.maketrans(',;、，"', " " * 5)).split()


def run(args: Namespace) -> None:
    import_scikit_learn()
    from fastca.cli import text_results
    from fastca.models.text.text_ca import TextCA

    text_results.check_outputs(args)
    model = TextCA(
        stop_words=None if args.keep_function_words else "auto",
        extra_stop_words=args.stop_words and _stop_words(args.stop_words),
        **options.model_parameters(args),
        **options.given(args, *_PARAMETERS),
    )
    model.fit(_read(args.corpus, args))
    text_results.present_texts(args, model, args.stability, args.clusters, args.near)
    if args.vectors:
        model.save_word2vec(args.vectors)
    if args.map:
        text_results.save_map(model, args.map)


def project(model: Any, args: Namespace) -> tuple[str, "Points"]:
    """Place new documents."""
    from fastca.base.errors import warn
    from fastca.cli.results import say
    from fastca.models.text.projection import without_words

    corpus = _read(args.new, args)
    for note in corpus.notes:
        say(note)
    points = model.set_params(progress=options.shows_progress(args)).project_rows(corpus)
    known, n_words = points.known_words.sum(), (points.known_words + points.unknown_words).sum()
    say(f"The model knows {known:,} of their {n_words:,} words.")
    if points.empty.any():
        warn(f"{without_words(points)} They are marked empty.")
    return "rows", points
