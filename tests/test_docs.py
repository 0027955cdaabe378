"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
from pathlib import Path

import matplotlib as mpl
import pytest
from matplotlib import pyplot

from fastca.models import ca
from fastca.models.survey import mca
from fastca.models.text import text_ca
from fastca.stats.tables import independence
from fastca.text import tokenizer

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if EXAMPLE.search(text)])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mpl.use("Agg")
    namespace = {"__name__": "__main__"}
    for example in EXAMPLE.finditer(PAGES[page]):
        lines_before = "\n" * PAGES[page].count("\n", 0, example.start(1))
        exec(compile(lines_before + example[1], str(ROOT / page), "exec"), namespace)
    pyplot.close("all")


def anchors(path):
    prose = FENCED.sub("", path.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", PAGES[page]))
    for name, anchor in links:
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize(
    ("module", "n_examples"), [(ca, 1), (mca, 2), (text_ca, 2), (independence, 1), (tokenizer, 1)]
)
def test_docstring_examples(module, n_examples):
    assert doctest.testmod(module) == (0, n_examples)
