"""Files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def _draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder on the destination's file system, where a rename is atomic."""
    try:
        draft = Path(tempfile.mkdtemp(prefix=".fastca-", dir=parent))
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(parent)) from None
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _prepare(draft: Path, target: Path) -> None:
    """Put the draft on the disk, as private as the file that it replaces."""
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder, so no file can be written there.")
    _flush(draft)
    if target.exists():
        shutil.copymode(target, draft)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` if the block succeeds."""
    path = path.resolve()
    with _draft_folder(path.parent) as folder:
        draft = folder / path.name
        yield draft
        _prepare(draft, path)
        draft.replace(path)


@contextmanager
def new_files(folder: Path, *, stale: Collection[str] = ()) -> Iterator[Path]:
    """Yield a folder to fill. If the block succeeds, all its files move to `folder`, or none.

    Files named in `stale` go too, as part of the earlier result. Other files are left alone.
    """
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _draft_folder(folder) as drafts, _draft_folder(folder) as earlier:
            yield drafts
            names = [draft.name for draft in drafts.iterdir()]
            for name in names:
                _prepare(drafts / name, folder / name)
            gone = [name for name in stale if name not in names and (folder / name).is_file()]
            _swap(folder, drafts, earlier, names, gone)
    except BaseException:
        if not existed:
            with suppress(OSError):
                folder.rmdir()
        raise


def _swap(folder: Path, drafts: Path, earlier: Path, names: list[str], gone: list[str]) -> None:
    # A rename can fail half-way through the set: Windows refuses a file that is open in Excel.
    try:
        for name in (*names, *gone):
            with suppress(FileNotFoundError):
                (folder / name).replace(earlier / name)
        for name in names:
            (drafts / name).replace(folder / name)
    except BaseException:
        for name in names:
            if not (drafts / name).exists():
                (folder / name).unlink()
        for file in earlier.iterdir():
            file.replace(folder / file.name)
        raise
