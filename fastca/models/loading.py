"""Opening a saved model."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from fastca.storage.archive import read_model

MODEL_FILE = "model.fastca"

# The only classes that a file can name. The names are part of the format; the modules are not.
_CLASSES = {
    "CA": "fastca.models.ca",
    "Categories": "fastca.results.categories",
    "JointCA": "fastca.models.survey.joint_ca",
    "MCA": "fastca.models.survey.mca",
    "Question": "fastca.survey.codebook",
    "Outline": "fastca.results.lazy",
    "Points": "fastca.results.points",
    "TextCA": "fastca.models.text.text_ca",
    "TextPoints": "fastca.results.text_points",
    "Table": "fastca.tables.table",
}


def _find_class(name: str) -> type:
    if name not in _CLASSES:
        raise ValueError(f"it names the unknown class {name!r}")
    return getattr(import_module(_CLASSES[name]), name)


def load(path: str | PathLike[str]) -> Any:
    """Return the estimator that `save` wrote to `path`, or that `--out` wrote to this folder.

    Nothing is unpickled. The model's arrays are NumPy arrays, wherever it was fitted.
    """
    path = Path(path)
    model = read_model(path / MODEL_FILE if path.is_dir() else path, _find_class)
    if not hasattr(model, "fit"):
        raise ValueError(f"{path} is damaged or is not a fastca model: it holds no estimator.")
    return model
