"""The saved model: a zip file of model.json and .npy arrays."""

import json
import zipfile
from collections.abc import Callable, Iterable
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fastca import __version__
from fastca.base.errors import TooLargeError
from fastca.storage.atomic import new_file
from fastca.storage.npy import DAMAGE, read_array, require_room, write_array
from fastca.storage.state import Decoder, Encoder

FORMAT_VERSION = 1
_FORMAT = "fastca model"
_MANIFEST = "model.json"
_COMPANIONS = "companions.txt"


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted estimator to `path`, which keeps its earlier content if that fails."""
    with new_file(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:

        def store(array: np.ndarray) -> str:
            name = f"{len(archive.filelist)}.npy"
            write_array(archive, name, array)
            return name

        try:
            state = Encoder(store).encode(model)
        except TypeError as error:
            raise ValueError(f"Only fastca's own estimators can be saved: {error}") from None
        manifest = {
            "format": _FORMAT,
            "format_version": FORMAT_VERSION,
            "fastca_version": __version__,
            "model": state,
        }
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest))


def read_model(path: Path, find_class: Callable[[str], type]) -> Any:
    """Return the object saved at `path`, built only of the classes that `find_class` gives."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                require_room(archive)
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] != _FORMAT:
                    raise ValueError(f"its format is {manifest['format']!r}")
                if manifest["format_version"] <= FORMAT_VERSION:
                    fetch = cache(partial(read_array, archive))
                    return Decoder(fetch, find_class).decode(manifest["model"])
        except TooLargeError:
            raise
        except (*DAMAGE, ValueError, LookupError, TypeError, OSError, RuntimeError) as error:
            raise ValueError(f"{path} is damaged or is not a fastca model: {error}.") from error
    raise ValueError(
        f"{path} was saved by a newer fastca ({manifest.get('fastca_version')}), in format version "
        f"{manifest['format_version']}. This is fastca {__version__}, which reads up to version "
        f"{FORMAT_VERSION}: upgrade it."
    )


def record_companions(path: Path, names: Iterable[str]) -> None:
    """List, in a saved model, the files that were written with it."""
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(zipfile.ZipInfo(_COMPANIONS), "\n".join(names))


def companions(path: Path) -> list[str]:
    """Return those of the recorded files that are still beside a model; none without a record."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.read(_COMPANIONS).decode().splitlines()
    except (*DAMAGE, OSError, KeyError, ValueError):
        return []
    return [file.name for file in path.parent.iterdir() if file.name in names]
