"""The page in Chromium, opened from its file as a user would."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from support.reports import HOSTILE

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
PLAYED = """() => {
    const { played, paused } = document.querySelector("audio");
    return paused && played.length ? [played.start(0), played.end(played.length - 1)] : null;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, folder, width=1200):
    """Return the page, and a list that gathers its requests, errors and complaints."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "request"):
        page.on(event, lambda what: events.append(getattr(what, "url", str(what))))
    page.goto((folder / "report.html").as_uri())
    return page, events


def played(page):
    """Wait until the sound has stopped, and return the seconds of the file at which it began and ended."""
    for _ in range(300):
        if span := page.evaluate(PLAYED):
            return span
        page.wait_for_timeout(100)
    raise AssertionError("Nothing was played")


@pytest.mark.parametrize("width", [1400, 360])
def test_the_page_opens_without_errors_requests_or_overflow(browser, synthetic, ratings, hostile, width):
    for folder in (synthetic, ratings, hostile):
        page, events = opened(browser, folder, width)
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert [event for event in events if not event.startswith("data:")] == [page.url]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("document.images.length > 4 && [...document.images].every(image => image.naturalWidth)")
        assert page.evaluate(
            "[...document.querySelectorAll('[href^=\"#\"]')].every(a => document.querySelector(a.hash))"
        )
        files = page.locator("main :is([href^=tables], [href^=figures])").evaluate_all("all => all.map(a => a.href)")
        assert set(files) <= {path.as_uri() for path in folder.glob("*/*.*")}


def test_the_keyboard_opens_a_cell_and_plays_a_recording_and_names_stay_text(browser, hostile):
    page, events = opened(browser, hostile, 360)
    cell = page.locator("[data-cell]").first
    cell.press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("heading")).to_contain_text(f"Labelled {HOSTILE}")
    assert dialog.locator("li").count() == int(cell.locator("small").inner_text())
    assert dialog.locator(".f0").first.evaluate("path => path.getTotalLength()") > 0
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert played(page) == pytest.approx([0, page.evaluate("document.querySelector('audio').duration")], abs=0.01)
    assert page.evaluate("document.querySelector('audio').webkitAudioDecodedByteCount") > 0
    expect(dialog.locator("li button").first).to_have_text("Play")
    page.keyboard.press("Escape")
    expect(cell).to_be_focused()
    for other in page.locator("details[open] [data-cell]").all():
        other.click()
        assert page.locator("b").count() == 0
        page.keyboard.press("Escape")
    assert all(event.startswith(("data:", "file:")) for event in events)


def test_a_segment_plays_from_its_start_to_its_end(browser, ratings):
    page, _ = opened(browser, ratings)
    page.locator("#suspects button").first.click()
    segment = pd.read_csv(ratings / "tables/suspects.csv").iloc[0]
    start, end = played(page)
    assert start == pytest.approx(segment.start, abs=0.002)
    assert segment.end - 0.01 < end < segment.end + 1  # a busy machine is late, and the file runs on for much longer


def test_a_recording_that_cannot_be_reached_or_played_says_so(browser, ratings, synthetic, tmp_path):
    shutil.copy(ratings / "report.html", tmp_path)
    page, _ = opened(browser, tmp_path)
    page.locator("#suspects button").first.click()
    expect(page.locator("#suspects li").first).to_contain_text("cannot be reached or played", timeout=30_000)
    expect(page.locator("#suspects button").first).to_have_text("Play")

    page, _ = opened(browser, synthetic)
    expect(page.locator("main")).to_contain_text("Most browsers cannot play .sph files")
    page.locator("[data-cell]").first.click()
    page.locator("dialog li button").first.click()
    expect(page.locator("dialog li").first).to_contain_text("This browser cannot play .sph files", timeout=30_000)
