"""Imports point one way, as docs/architecture.md describes."""

import ast
from pathlib import Path

import pytest

import fastca

PACKAGE = Path(fastca.__file__).parent
LAYERS = [
    "base",
    "backends",
    "linalg",
    "tables",
    "results",
    "storage",
    "survey",
    "text",
    "io",
    "models",
    "stats",
    "plot",
    "report",
    "cli",
]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("fastca."))


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_below(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], "__version__"}
    for path in (PACKAGE / layer).rglob("*.py"):
        assert set(imported_layers(path)) <= allowed, path
