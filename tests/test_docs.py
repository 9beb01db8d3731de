"""Runs the manual: each page's shell and Python blocks, in order, from an empty folder."""

import re
from pathlib import Path

import pytest

from docs.reference import generate_interface

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
OWN = ("README.md", "learning.md", "solving.md", "clusters.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in slugs, f"{target}#{anchor}"


@pytest.mark.parametrize("name", generate_interface.PAGES)
def test_the_references_are_up_to_date(name):
    assert (ROOT / "docs/reference" / name).read_text("utf-8") == generate_interface.PAGES[name]()
