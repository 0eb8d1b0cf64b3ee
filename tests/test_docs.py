"""The README and the manual: examples run, links lead somewhere, and the reference is current."""

import json
import re
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot as plt

import graphclust as gcl
from graphclust.runtime import settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
OLD_MANUAL = ROOT / "tests/manual_0.1.0.txt"
OLD_PAGE = re.compile(r"^## (\S+).*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix != ".ipynb":
        return text
    cells = json.loads(text)["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "_defaults", settings.Settings())  # undoes any set_config

    def run(page, *span):
        text, namespace = text_of(page), {"__name__": "__main__"}
        for example in EXAMPLE.finditer(text, *span):
            lines_above = "\n" * text.count("\n", 0, example.start(1))  # for true line numbers
            exec(compile(lines_above + example[1], str(page), "exec"), namespace)

    yield run
    plt.close("all")


@each([page for page in PAGES if EXAMPLE.search(text_of(page))])
@pytest.mark.filterwarnings("error::graphclust.DegenerateClusteringWarning")
def test_examples_run(page, run_examples):
    run_examples(page)


@pytest.mark.parametrize(
    "part", [*OLD_PAGE.finditer(text_of(OLD_MANUAL))], ids=lambda part: part[1]
)
@pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
def test_examples_of_the_first_release_still_run(part, run_examples):
    run_examples(OLD_MANUAL, *part.span())


@each([*PAGES, *sorted(ROOT.glob("notebooks/*.ipynb"))])
def test_links_and_images_exist(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", text_of(page)))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_every_picture_is_shown():
    manual = "".join(map(text_of, PAGES))
    assert [p.name for p in ROOT.glob("docs/images/*") if f"images/{p.name}" not in manual] == []


def test_reference_is_current():
    is_current = text_of(ROOT / "docs/api.md") == runpy.run_path(ROOT / "docs/api.py")["render"]()
    assert is_current, "A docstring or signature has changed: run python docs/api.py"


def test_reference_covers_every_public_name():
    names = {*gcl.__all__, *(f"datasets.{name}" for name in gcl.datasets.__all__)} - {"datasets"}
    assert set(re.findall(r"^### (.+)", text_of(ROOT / "docs/api.md"), re.MULTILINE)) == names
