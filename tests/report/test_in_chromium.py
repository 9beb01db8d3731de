"""The page as a browser shows it."""

import pytest

from oarf.sim.rule import Branch, Policy, Rule
from tests.support.export_shops import URGENT, term
from tests.support.reports import deep_tree, evidence, project

sync_api = pytest.importorskip("playwright.sync_api")

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
A4_TEXT_WIDTH = 688  # pixels within the page's margins
# Each visible text's size and edges, and whether its element cuts it off.
TEXTS = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, range = document.createRange();
    range.selectNode(node);
    const box = range.getBoundingClientRect();
    if (node.data.trim() && box.width && node.parentElement.checkVisibility())
      found.push([node.data, parseFloat(getComputedStyle(node.parentElement).fontSize),
                  box.left, box.right]);
  }
  return found;
}"""
SCORE = (term(0.71, "SlackAfterQueues", "LogOnePlusNegative"), term(-1.25, "Duration", "Log"))
LINEAR = Policy("learned", (Rule(branches=(Branch(SCORE, 0.2, (URGENT,)), Branch(SCORE))),))


@pytest.fixture(scope="module")
def browser(need):
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"), args=OFFLINE)


@pytest.fixture(scope="module", params=[LINEAR, deep_tree(60)], ids=["linear", "60 leaves"])
def opened(request, browser, tmp_path_factory):
    works = project(tmp_path_factory.mktemp("page"))
    works.store_rule(request.param, evidence())
    address, page, events = works.report(runs=4).path.as_uri(), browser.new_page(), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url == address or events.append(request.url))
    page.goto(address)
    return page, events, request.param


def test_it_asks_for_nothing_and_logs_nothing(opened):
    page, events, policy = opened
    assert events == []
    assert page.locator("script, [src], a:not([href^='#'])").count() == 0
    assert page.locator("#rule .leaf").count() == len(policy.rules[0].branches)
    for link in page.locator("a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_names_stay_text(opened):
    shown = opened[0].locator("body").inner_text()
    for name in ("<script>alert(1)</script>", "<b>x</b>", "=1+1", "a'; --"):
        assert name in shown


@pytest.mark.parametrize(
    ("media", "width", "smallest"),
    [
        ("screen", 1200, 12),
        ("screen", 760, 12),
        ("screen", 360, 12),
        ("print", A4_TEXT_WIDTH, 10.6),
    ],
)
def test_all_text_is_large_enough_and_within_the_page(opened, media, width, smallest):
    page = opened[0]
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    texts = page.evaluate(TEXTS)
    assert len(texts) > 200
    assert [t for t in texts if t[1] < smallest or t[2] < 0 or t[3] > width + 0.5] == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_it_prints_on_a_few_pages(opened):
    opened[0].emulate_media(media="print")
    assert 2 <= opened[0].pdf(format="A4").count(b"/Type /Page\n") <= 9
