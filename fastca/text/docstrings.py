"""A corpus that every machine has: the docstrings of Python's standard library."""

import ast
import re
import sysconfig
import tokenize
from collections.abc import Iterator
from pathlib import Path

from fastca.text.documents import Document

_SUBJECTS = {
    "Classes and types": "typing abc enum dataclasses types",
    "Concurrency": "threading queue concurrent asyncio.locks asyncio.tasks asyncio.futures "
    "asyncio.queues multiprocessing.pool sched",
    "Networks": "http urllib ftplib smtplib poplib imaplib socket socketserver ssl",
    "Numbers": "_pydecimal fractions statistics random numbers",
}
# Words of code, which tell nothing of a subject.
CODE_WORDS = ("self", "def", "cls", "return", "returns")
_EXAMPLE = re.compile(r"^ *>>>.*(?:\n.+)*", re.MULTILINE)
_FEWEST_WORDS = 8


def standard_library_docstrings() -> Iterator[Document]:
    """Yield the docstrings of some modules, grouped by subject. None of them is imported."""
    root = Path(sysconfig.get_path("stdlib"))
    if not (root / "shutil.py").exists():
        raise FileNotFoundError(f"This Python has no sources for its standard library in {root}.")
    for subject, modules in _SUBJECTS.items():
        for module in modules.split():
            base = root.joinpath(*module.split("."))
            # Which modules are packages, and which exist at all, varies with the version.
            for path in filter(Path.exists, [base.with_suffix(".py"), *sorted(base.rglob("*.py"))]):
                name = ".".join(path.relative_to(root).with_suffix("").parts)
                with tokenize.open(path) as source:
                    tree = ast.parse(source.read())
                for label, text in _docstrings(tree, name.removesuffix(".__init__")):
                    yield Document(text, label, subject)


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef, name: str
) -> Iterator[tuple[str, str]]:
    prose = _EXAMPLE.sub("", ast.get_docstring(node) or "")
    if len(prose.split()) >= _FEWEST_WORDS:
        yield name, prose
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield from _docstrings(child, f"{name}.{child.name}")
