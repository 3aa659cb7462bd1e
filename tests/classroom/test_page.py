"""report.html, in a real browser."""

import needs
import pytest
from classroom.made import LOOP, ODD, RIGHT, RUBRIC, SLIP, gradescope, lay_out

pytestmark = needs.browser
HOSTILE = "</script><img src=x onerror=alert(1)>"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def report(grader, tmp_path_factory):
    """A class of 2,000, most of whom are one large group."""
    home = tmp_path_factory.mktemp("page")
    shout = RIGHT + f"\ndef predict(X, w):\n    raise ValueError({HOSTILE!r})\n"
    sources = {"Zoë": SLIP, "Ann": ODD, "Bo": ODD + "#", "Cy": LOOP, HOSTILE: shout}
    people = [(source, [(name, i, f"s{i}@x.edu")]) for i, (name, source) in enumerate(sources.items(), 1)]
    people.append((RIGHT, [(f"Student {i}", i, f"s{i}@x.edu") for i in range(6, 2001)]))
    lay_out(home / "class.zip", gradescope(*(("2026-02-03 18:04:05 Z", *each) for each in people)))
    lay_out(home, {"rubric.yaml": RUBRIC})
    assert grader("batch", "rubric.yaml", "class.zip", "--out", "out", cwd=home).returncode == 0
    return home / "out/report.html"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs.CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, report):
    """The open page. It may raise no error, and ask for nothing but itself."""
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert (errors, requests) == ([], [report.as_uri()])


def names(page):
    return page.locator("tbody td:first-child").all_text_contents()


def test_each_finding_leads_to_its_students(page):
    for finding, expected in (
        ("#mistakes button:has-text('Cost scaled')", ["Zoë"]),
        ("#lookalikes button", ["Ann", "Bo"]),
        ("#concerns button:has-text('Time limit')", ["Cy"]),
        ("#checks button:has-text('secret cost')", ["Ann", "Bo", "Cy", "Zoë"]),
        ("#distribution button[title^='Score from 8']", ["Zoë"]),
    ):
        page.click(finding)
        assert names(page) == expected
    page.click("#filter")
    assert page.text_content("#shown") == "2000"


def test_the_table_sorts_searches_and_grows(page):
    page.click("th[data-key=score]")
    assert names(page)[0] == HOSTILE
    page.click("th[data-key=id]")
    page.click("th[data-key=id]")
    assert names(page)[:2] == ["Student 2000", "Student 1999"]
    assert len(names(page)) == 100
    page.keyboard.press("End")
    page.wait_for_selector("tbody tr:nth-child(101)")
    page.fill("#search", "ZOE scaled")
    assert names(page) == ["Zoë"]


def test_a_row_opens_its_feedback_as_text(page):
    page.fill("#search", "onerror")
    page.click("tbody tr")
    assert page.text_content("#who") == HOSTILE
    assert HOSTILE in page.text_content("dialog article")
    assert page.locator("img").count() == 0
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")
