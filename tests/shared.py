"""Other people's data, read from a folder beside the checkout where there is one."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


def shared_path(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent: outside data is not part of the repository")
    return path


def reference(name):
    """Return the input, options and expected results of one analysis run in R."""
    return json.loads(shared_path(f"reference/{name}.json").read_text(encoding="utf-8"))
