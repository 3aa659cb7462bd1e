"""The --html page, in a real browser."""

import needs
import pytest
from debug.made import BATCH, MISFIT, fit

pytestmark = needs.browser
HOSTILE = "</pre></style><img src=x onerror=alert(1)>"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# For each picture of the first check, how many of a run's lines can be seen.
DRAWN = """kind => [...document.querySelectorAll("#check-1 figure")].map(figure =>
    [...figure.querySelectorAll(`.line.${kind}`)].map(path => path.getBBox()).filter(
        ({x, y, width, height}) => width + height > 5 && x < 310 && y < 220 && x + width > 0 && y + height > 0
    ).length)"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs.CHROMIUM, args=QUIET)


@pytest.fixture
def visit(browser, debug, tmp_path):
    """Open the page for a submission. It may raise no error, and ask for nothing but itself."""
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "pages" / "debug.html"

    def open_page(change):
        debug(change, "--html", path)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert (errors, requests) == ([], [path.as_uri()])


def test_the_page_has_the_findings_the_pictures_and_the_source(visit):
    page = visit(BATCH)
    toy = page.locator("#check-1")
    assert toy.locator("figure h3").all_text_contents() == ["The fit", "The cost", "The weights"]
    assert all(page.evaluate(DRAWN, "actual") + page.evaluate(DRAWN, "expected"))
    assert toy.locator(".contour").count() > 4
    assert "first differs at iteration 2" in toy.locator(".headline").all_text_contents()
    assert page.locator(".source .keyword").first.text_content() == "import"
    page.get_by_role("link", name="A plane").click()
    assert page.url.endswith("#check-2")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


@pytest.mark.parametrize(
    ("step", "note"),
    [
        ("w = w + 3 * alpha * (w @ x - target) * x", "is off the scale at iteration"),
        ("w = w - alpha * (w @ x - target) * x * (1 if k < 9 else 1e200)", "at iteration 10"),
        (
            "w = w - alpha * (w @ x - target) * x * (1 if k < 9 else np.nan)",
            "gives no numbers at iteration 10",
        ),
    ],
)
def test_a_run_that_diverges_leaves_the_reference_readable(visit, step, note):
    page = visit(fit(step))
    assert all(page.evaluate(DRAWN, "actual") + page.evaluate(DRAWN, "expected"))
    assert note in page.locator("#check-1 figcaption").nth(1).text_content()


def test_a_run_of_nothing_but_nan_still_has_its_pictures(visit):
    page = visit(fit("w = w * np.nan"))
    assert page.evaluate(DRAWN, "actual") == [0, 0, 0]
    assert all(page.evaluate(DRAWN, "expected"))


def test_student_text_stays_text_and_the_failing_line_is_marked(visit):
    page = visit(MISFIT.replace("about to fail", HOSTILE))
    assert page.locator("img").count() == 0
    assert HOSTILE in page.locator("pre").all_text_contents()
    assert HOSTILE in page.locator(".source").text_content()
    assert page.locator(".blamed").text_content().strip() == "return A.T @ w"
