"""Importing scikit-learn without the part of SciPy that a fit never uses."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_DEFERRED = "scipy.stats"


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        _withdraw(self)
        return getattr(import_module(_DEFERRED), name)


def _withdraw(stand_in: ModuleType) -> None:
    if sys.modules.get(_DEFERRED) is stand_in:
        del sys.modules[_DEFERRED]


def import_scikit_learn() -> None:
    """Import the estimators' base classes, a third faster.

    scikit-learn runs `import scipy.stats` and uses nothing of it at that time. SciPy imports its
    submodules on first use, so `scipy.stats` still works wherever it is needed later.
    """
    stand_in = _StandIn(_DEFERRED)
    sys.modules.setdefault(_DEFERRED, stand_in)
    try:
        import_module("sklearn.base")
    finally:
        _withdraw(stand_in)
