"""What `fastca text` and `fastca demo` print and write, beyond what every command does."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from fastca import stats
from fastca.base.errors import warn
from fastca.cli.results import present
from fastca.results.wording import short_label, text_table
from fastca.storage.atomic import new_file

_MOST_GROUPS = 20
_KEYWORDS_PRINTED = 8
_KEYWORDS_WRITTEN = 50
_AXES_DESCRIBED = 2
_AXES_TESTED = 10


def check_outputs(args: Namespace) -> None:
    """Refuse before the work what would fail, or would destroy the corpus, after it."""
    inputs = {path.resolve() for path in (args.corpus, args.stop_words) if path}
    for path in filter(None, (args.map, args.vectors)):
        if inputs & {path.resolve(), *path.resolve().parents}:
            raise ValueError(f"{path} is an input, or lies in the corpus. Choose another name.")
        if not path.parent.is_dir() and path.parent != args.out:
            raise ValueError(f"{path} cannot be written: there is no folder {path.parent}.")
    if args.map:
        import_module("fastca.plot")
        if args.map.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError(f"--map takes a .png, .svg or .pdf file, not {args.map}.")


def present_texts(
    args: Namespace,
    model: Any,
    stability: bool = False,
    n_clusters: int | None = None,
    near: Sequence[str] = (),
) -> None:
    """Print the summary with what was asked for beside it, and write the folder of --out."""
    printed = [_typical_documents(model)] if model.n_components_ else []
    frames = {}
    if model.groups_ is not None:
        frames["keywords.csv"] = found = stats.text_keywords(model, n=_KEYWORDS_WRITTEN)
        printed.append(_groups(stats.text_groups(model, found=found)))
    if args.out and (model.unit_ != "documents" or model.groups_ is not None):
        frames["documents.csv"] = documents = model.documents_.to_frame()
        if model.groups_ is not None:
            documents.insert(0, "group", model.groups_)
    if stability:
        with _dispensable("--stability"):
            frames["stability.csv"] = axes = stats.text_stability(model, _AXES_TESTED)
            axes["tied_with"] = [" ".join(map(str, tied)) for tied in axes["tied_with"]]
            printed.append(f"Stability between random halves\n{text_table(_rounded(axes))}")
    if n_clusters is not None:
        with _dispensable("--clusters"):
            side: Any = "columns" if model.unit_ == "words" else "rows"
            clusters = stats.text_clusters(model, n_clusters, side=side)
            frames["clusters.csv"] = clusters.assignments.to_frame()
            printed.append(str(clusters))
    for word in near:
        with _dispensable("--near"):
            printed.append(f"Nearest to {word}\n{text_table(_rounded(model.nearest_words(word)))}")
    present(args, model, printed=printed, frames=frames)


@contextmanager
def _dispensable(option: str) -> Iterator[None]:
    """Warn of a request that the fitted model cannot meet, which must not cost the analysis."""
    try:
        yield
    except ValueError as error:
        warn(f"Skipped {option}: {error}")


def save_map(model: Any, path: Path, title: str = "", **options: Any) -> None:
    """Draw `text_map` into a file, without opening a window."""
    from fastca.plot import text_map

    import_module("matplotlib").use("agg")
    ax = text_map(model, **options)
    ax.set_title(title, loc="left", fontsize=13, pad=10)
    figure: Any = ax.figure
    with new_file(path) as draft:
        figure.savefig(draft, dpi=150)
    import_module("matplotlib.pyplot").close(figure)


def _typical_documents(model: Any) -> str:
    lines = []
    for axis in range(1, min(model.n_components_, _AXES_DESCRIBED) + 1):
        for row in model.describe_axis(axis, n_documents=1).documents.itertuples():
            width = 70 if row.snippet[:70].isascii() else 35
            opening = row.snippet if len(row.snippet) <= width else row.snippet[:width] + "…"
            sign = "+" if row.coordinate > 0 else "-"
            lines.append((axis, sign, short_label(row.document), opening))
    table = pd.DataFrame(lines, columns=["axis", "pole", "document", "opening"])
    return f"Typical documents\n{text_table(table)}"


def _groups(groups: pd.DataFrame) -> str:
    largest = groups.nlargest(_MOST_GROUPS, "documents")
    table = pd.DataFrame(
        {
            "group": largest["group"].map(short_label),
            "documents": largest["documents"].map("{:,}".format),
            "cos² on axes 1-2": largest["cos2"].map("{:.2f}".format),
            "keywords": [
                ", ".join(map(short_label, words[:_KEYWORDS_PRINTED])) or "(none significant)"
                for words in largest["keywords"]
            ],
        }
    )
    heading = "Groups" if len(largest) == len(groups) else f"The {len(largest)} largest groups"
    return f"{heading}\n{text_table(table)}"


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else cell)
