"""The front page, in Chromium."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select

from tests.polyvote.gateway.conftest import REFUND
from tests.support.processes import eventually
from tests.support.programs import require


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def open(self, url):
        self.browser.get_log("browser")
        self.browser.get(url)
        eventually(self["button"].is_enabled)

    def translate(self, text, source, target):
        Select(self["#source"]).select_by_visible_text(source)
        Select(self["#target"]).select_by_visible_text(target)
        self["#text"].clear()
        self["#text"].send_keys(text)
        self["button"].click()
        eventually(self["button"].is_enabled)
        return self["#translation"].text

    def rows(self, selector):
        rows = self.browser.find_elements("css selector", f"{selector} tr:has(td)")
        return [[cell.text for cell in row.find_elements("tag name", "td")] for row in rows]


@pytest.fixture(scope="module")
def page():
    require("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Root, as in a container, has no sandbox. No name resolves, so the browser stays on loopback.
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    # With a path given, Selenium downloads nothing.
    driver = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, driver) as browser:
        yield Page(browser)


def test_it_shows_the_translation_the_candidates_and_who_is_winning(page, gateway, systems):
    page.open(gateway.url)
    translation = page.translate("\n\n".join(systems.sources[:2]), "English", "German")
    candidates = page.rows("#candidates")
    assert translation == "\n\n".join(text for name, _, text in candidates if "✓" in name)
    assert len(candidates) >= 6
    for name, agreement, text in candidates:
        assert text in systems.outputs[name.removesuffix(" ✓")][:2]
        assert 0 <= int(agreement.removesuffix("%")) <= 100
    page.translate(systems.sources[2], "English", "German")
    wins = [int(row[1]) for row in page.rows("#standings")]
    assert (sum(wins), wins) == (3, sorted(wins, reverse=True))
    assert page.browser.get_log("browser") == []


def test_it_says_which_candidates_were_repaired(page, gateway):
    page.open(gateway.url)
    assert page.translate("Loop", "English", "French").strip() == "Boucle"
    assert page.rows("#candidates")[0][0] == "marker (repaired) ✓"


def test_it_shows_quality_and_warnings(page, gateway):
    page.open(gateway.url)
    page.translate(REFUND, "English", "French")
    assert page.rows("#candidates")[0][0] == "marker (numbers) ✓"
    assert page["#candidates th small"].text.startswith("Quality 0.")


def test_text_stays_text(page, gateway):
    page.open(gateway.url)
    text = "Merci beaucoup <img src=x> <b>&amp;</b>"
    assert page.translate(text, "Detect", "English") == f"fr>en {text}"
    assert page["#status"].text == "Detected French."
    assert page.rows("#candidates") == [["marker ✓", "–", f"fr>en {text}"]]
    assert page.browser.find_elements("css selector", "img, b") == []


def test_it_asks_for_a_key_where_one_is_needed(page, gateway, guarded):
    page.open(gateway.url)
    assert not page["#key"].is_displayed()
    page.open(guarded.url)
    assert page.translate("Hello", "English", "French") == ""
    assert "API key" in page["#error"].text
    page["#key"].send_keys("page")
    assert page.translate("Hello", "English", "French") == "en>fr Hello"
    assert page["#error"].text == ""
