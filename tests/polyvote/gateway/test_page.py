"""The front page, in Chromium."""

import shutil
import signal
import textwrap

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from tests.polyvote.gateway.conftest import REFUND
from tests.support.gateway import Gateway
from tests.support.processes import eventually
from tests.support.programs import require
from tests.support.services import shout, table


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def open(self, url):
        self.browser.get_log("browser")
        self.browser.get(url)
        self.wait()

    def wait(self):
        eventually(self["#translate"].is_enabled)

    def paste(self, text):
        script = """arguments[0].value = arguments[1];
                    arguments[0].dispatchEvent(new Event("input", { bubbles: true }));"""
        self.browser.execute_script(script, self["#text"], text)

    def start(self, text, source="English", target="French"):
        Select(self["#source"]).select_by_visible_text(source)
        Select(self["#target"]).select_by_visible_text(target)
        self.paste(text)
        self["#translate"].click()

    def translate(self, text, source="English", target="French"):
        self.start(text, source, target)
        self.wait()
        return self.translation

    @property
    def translation(self):
        return self["#translation"].get_property("textContent")

    @property
    def focused(self):
        return self.browser.switch_to.active_element.get_attribute("id")

    def reasons(self):
        return [each.text for each in self.browser.find_elements("css selector", "th small")]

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
    assert sum(wins) >= 3
    assert wins == sorted(wins, reverse=True)
    assert page.browser.get_log("browser") == []


def test_it_says_which_candidates_were_repaired(page, gateway):
    page.open(gateway.url)
    assert page.translate("Loop", "English", "French").strip() == "Boucle"
    assert page.rows("#candidates")[0][0] == "marker (repaired) ✓"


def test_it_shows_quality_and_warnings(page, gateway):
    page.open(gateway.url)
    page.translate(REFUND, "English", "French")
    assert page.rows("#candidates")[0][0] == "marker (numbers) ✓"
    assert "Check it: its numbers differ from the source's. Quality 0." in page.reasons()[0]


def test_text_stays_text(page, gateway):
    page.open(gateway.url)
    text = "Merci beaucoup à vous <img src=x> <b>&amp;</b>"
    assert page.translate(text, "Detect", "English") == f"fr>en {text}"
    assert page["#status"].text == "Detected French."
    assert page.rows("#candidates") == [["marker ✓", "–", f"fr>en {text}"]]
    assert page.browser.find_elements("css selector", "img, b") == []


def test_the_key_field_is_focused_until_it_holds_a_known_key(page, gateway, guarded):
    page.open(gateway.url)
    assert not page["#key"].is_displayed()
    page.open(guarded.url)
    assert page.translate("Hello") == ""
    assert (page.focused, "Enter your API key" in page["#error"].text) == ("key", True)
    page["#key"].send_keys("pag")
    assert page.translate("Hello") == ""
    assert (page.focused, "key is not known" in page["#error"].text) == ("key", True)
    page["#key"].send_keys("e")
    assert (page.translate("Hello"), page["#error"].text) == ("en>fr Hello", "")


def test_a_lone_candidate_is_no_win_and_the_tally_outlasts_an_error(page, gateway):
    page.open(gateway.url)
    page.translate("Hello")
    assert page.reasons()[0].startswith("No vote: only marker was asked.")
    page.translate(" \n ")
    assert page["#error"].text == "There is no text to translate."
    assert page.rows("#standings") == [["marker", "0", "0", "1", "0", "–"]]


def test_a_winner_that_agrees_less_is_explained(page, tmp_path):
    outputs = {"a": "Es kostet 25 Euro.", "b": "Es kostet 25 Euro.", "c": "Das macht 250 Euro."}
    (tmp_path / "fixed.py").write_text(
        "class Fixed:\n"
        "    def __init__(self, text): self.text = text\n"
        "    def translate(self, texts, source, target): return [self.text] * len(texts)\n"
    )
    ecosystem = tmp_path / "polyvote.toml"
    ecosystem.write_text(
        "".join(
            table(name, "python", factory="fixed.py:Fixed") + f"options = {{ text = {text!r} }}\n"
            for name, text in outputs.items()
        )
    )
    with Gateway(ecosystem, "--policy", "voting-1") as gateway:
        page.open(gateway.url)
        assert page.translate("It costs 250 euros.", "English", "German") == outputs["c"]
    assert "agrees more, but its numbers differ from the source's." in page.reasons()[0]


def test_the_limit_is_told_beforehand_and_a_long_text_with_a_bad_line_is_shown(page, gateway):
    page.open(gateway.url)
    page.paste("a" * 150_001)
    assert page["#limit"].text == "150,001 of at most 150,000 characters"
    page["#translate"].click()
    assert "takes up to 150,000 characters" in page["#error"].text

    lines = [f"Line {number} is here." for number in range(600)]
    shown = page.translate("\n".join([*lines, "never", "", "Long " * 14_000, "", "End."]))
    assert shown.split("\n")[:601] == [*(f"en>fr {line}" for line in lines), "never"]
    assert shown.endswith("\nen>fr End.")
    assert page["#error"].text.startswith("“never” and 1 more")
    assert page["mark"].get_property("textContent") == "never"


def test_wrapped_lines_are_joined(page, gateway):
    sentence = "The parcel that you ordered on Monday has left our warehouse and will come today."
    page.open(gateway.url)
    assert page.translate(textwrap.fill(sentence, 40)) == f"en>fr {sentence}"


def test_detection_shows_its_doubt_and_names_languages(page, gateway):
    page.open(gateway.url)
    page.translate("Error message", "Detect", "German")
    assert page["#status"].text.startswith("Perhaps English (")
    page.translate("Посылка пришла вчера, но она была пустой.", "Detect", "German")
    assert page["#error"].text.startswith("This looks like Russian, which no system here")


def test_the_keyboard_is_enough_and_a_phone_is_wide_enough(page, gateway):
    metrics = {"width": 375, "height": 600, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.open(gateway.url)
    Select(page["#source"]).select_by_visible_text("English")
    Select(page["#target"]).select_by_visible_text("French")
    page.paste("")
    page["#text"].send_keys("Hi " + "x" * 80, Keys.CONTROL, Keys.ENTER)
    eventually(lambda: page.translation)
    page.wait()
    order = []
    for _ in range(3):
        page.browser.switch_to.active_element.send_keys(Keys.TAB)
        order.append(page.focused)
    assert order == ["translate", "translation", "copy"]
    page["#copy"].send_keys(Keys.ENTER)
    eventually(lambda: page["#status"].text == "Copied.")
    page["#text"].send_keys(Keys.CONTROL, "a", "v")
    assert page["#text"].get_property("value") == page.translation

    page.translate("never")
    is_in_view = """const box = arguments[0].getBoundingClientRect();
        const { scrollWidth, clientWidth } = document.documentElement;
        return box.top >= 0 && box.bottom <= innerHeight + 1 && scrollWidth <= clientWidth"""
    assert page.browser.execute_script(is_in_view, page["#error"])
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_in_front_of_a_broker_and_a_slow_service_it_streams_cancels_and_outlasts_the_server(
    page, serve, recordings, pipeline
):
    service = serve(lambda call: service.hold(call) if call.text == "Slow." else shout(call))
    remote = table("remote", "openai", ["en:fr"], url=service.url)
    recordings.path.write_text(recordings.path.read_text() + remote)
    pipeline.start("up").wait_until_ready()
    with Gateway(recordings.path, *pipeline.flags) as gateway:
        page.open(gateway.url)
        page.start("Quick.\nSlow.")
        eventually(lambda: page["#status"].text == "Translating… 1 of 2 lines")
        page["#cancel"].click()
        page.wait()
        assert (page["#status"].text, page.translation) == ("Cancelled.", "QUICK.")
        service.released.set()
        page.open(gateway.url)
        assert page["#text"].get_property("value") == "Quick.\nSlow."
        assert page.translate("Again.") == "AGAIN."

        gateway.popen.send_signal(signal.SIGSTOP)
        page.translate("Frozen.")
        assert page["#error"].text.startswith("The server has stopped answering.")
        gateway.kill()
        page.translate("Gone.")
        assert page["#error"].text.startswith("The server cannot be reached.")
        assert page["#text"].get_property("value") == "Gone."
        assert page.rows("#standings")[0][0] == "remote"
