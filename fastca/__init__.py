"""Exact, matrix-free correspondence analysis of large sparse tables."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastca.base.errors import ConvergenceError as ConvergenceError
    from fastca.base.errors import DeviceError as DeviceError
    from fastca.models.ca import CA as CA
    from fastca.models.loading import load as load
    from fastca.models.survey.joint_ca import JointCA as JointCA
    from fastca.models.survey.mca import MCA as MCA
    from fastca.models.text.text_ca import TextCA as TextCA
    from fastca.results.points import Points as Points
    from fastca.tables.table import Table as Table

__version__ = "0.1.0"

# Imported on first use, so that `fastca --help` waits for neither NumPy nor scikit-learn.
_HOMES = {
    "CA": "fastca.models.ca",
    "ConvergenceError": "fastca.base.errors",
    "DeviceError": "fastca.base.errors",
    "JointCA": "fastca.models.survey.joint_ca",
    "MCA": "fastca.models.survey.mca",
    "Points": "fastca.results.points",
    "Table": "fastca.tables.table",
    "TextCA": "fastca.models.text.text_ca",
    "load": "fastca.models.loading",
}
_SUBPACKAGES = ("io", "plot", "report", "stats", "text")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _SUBPACKAGES:
        return import_module(f"fastca.{name}")
    raise AttributeError(f"module 'fastca' has no attribute {name!r}")


def __dir__() -> list[str]:
    # help() reads every name listed, and `plot` cannot be imported without its extra.
    usable = [name for name in _SUBPACKAGES if name != "plot" or find_spec("matplotlib")]
    return [*_HOMES, *usable, "__version__"]
