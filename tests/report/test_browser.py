import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from auditor.report.html import render_html

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(
    CHROMIUM is None and not os.environ.get("CI"), reason="Chromium is not installed"
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def opened(browser, audited, tmp_path):
    def open_report(mode, **options):
        path = tmp_path / "report.html"
        path.write_text(render_html(audited(mode)), encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(path.as_uri())
        return page

    faults = []
    yield open_report
    assert faults == []


def test_the_slider_moves_the_curves_and_figures_by_keyboard(opened, audited):
    correction = audited("plain").attributes[0].correction
    page = opened("plain")
    slider, curve = page.get_by_role("slider"), page.locator(".slider path").first

    def shown():
        return page.locator(".slider dd").all_inner_texts()

    def figures(point):
        return [f"{point.dp:.3f}", f"{point.relative_mse:.3f}"]

    assert shown() == ["1 (full)", *figures(correction.full)]
    corrected = curve.get_attribute("d")
    slider.press("Home")
    assert shown() == ["0 (original)", *figures(correction.original)]
    assert curve.get_attribute("d") != corrected
    slider.press("ArrowRight")
    assert shown() == ["0.05", *figures(next(s for s in correction.scan if s.alpha == 0.05))]
    assert slider.get_attribute("aria-valuetext").startswith("alpha 0.05")


def test_without_javascript_only_the_slider_is_missing(opened):
    page = opened("plain", java_script_enabled=False)
    assert not page.locator(".slider").is_visible()
    assert page.locator("figure img:visible").count() == 7
    assert page.get_by_text("Gap and cost at the named strengths").is_visible()


@pytest.mark.parametrize("mode", ["many_groups", "awkward_names", "hiring"])
def test_it_fits_a_phone(opened, mode):
    page = opened(mode, viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    widths = page.evaluate("[...document.images].map(each => each.naturalWidth && each.width)")
    assert min(widths) > 340
