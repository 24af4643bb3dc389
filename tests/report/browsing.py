"""A headless browser: Chromium, or Firefox where BAYESBENCH_TEST_BROWSER=firefox."""

import json
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select

from helpers import wait_until

_CHROMIUM_FLAGS = (
    "headless disable-quic no-first-run disable-background-networking disable-component-update disable-sync "
    "disable-dev-shm-usage use-angle=swiftshader-webgl enable-unsafe-swiftshader"
)


def _programs(*names):
    paths = [shutil.which(name) for name in names]
    if not all(paths):
        pytest.skip(f"the page tests need {' and '.join(names)} on PATH")
    return paths


class Page:
    """What a reader can do with the page that is open."""

    def open(self, path, width=390, fragment=""):
        self.resize(width)
        self.driver.get("about:blank")
        self.driver.get(Path(path).resolve().as_uri() + fragment)
        return self

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        wait_until(lambda: self.driver.find_elements("css selector", selector), 20)
        return self.driver.find_element("css selector", selector)

    def _each(self, selector, expression):
        visible = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
        return self.run(f"return {visible}.map((each) => {expression})", selector)

    def texts(self, selector):
        return self._each(selector, "each.textContent")

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self, selector):
        self.find(f"{selector} tbody tr")
        return self._each(f"{selector} tbody tr", "[...each.cells].map((cell) => cell.textContent)")

    def boxes(self, selector):
        return self._each(selector, "each.getBoundingClientRect().toJSON()")

    def choose(self, name, text):
        Select(self.find(f"#{name}")).select_by_visible_text(text)

    def enter(self, name, text):
        self.find(f"#{name}").clear()
        self.find(f"#{name}").send_keys(text)

    def value(self, name):
        return self.find(f"#{name}").get_property("value")

    def traces(self, selector):
        """Scrolls to a chart, and returns what it draws."""
        chart = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", chart)
        self.find(f"{selector} .main-svg")
        return json.loads(self.run("return JSON.stringify(arguments[0].data)", chart))

    def tooltip(self, selector, x, y):
        """At a place given in the chart's own units."""
        hover = "const [chart, xval, yval] = arguments; Plotly.Fx.unhover(chart); Plotly.Fx.hover(chart, {xval, yval})"
        self.run(hover, self.find(selector), x, y)
        return self.find(f"{selector} .hovertext").get_property("textContent")

    def fits(self):
        return self.run("return document.documentElement.scrollWidth <= innerWidth")


class Chromium(Page):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location, driver = _programs("chromium", "chromedriver")
        for flag in _CHROMIUM_FLAGS.split():
            options.add_argument(f"--{flag}")
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE", "performance": "ALL"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))

    def resize(self, width, height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def errors(self):
        return self.driver.get_log("browser")

    def requests(self):
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"]
        return [url for url in urls if not (url.startswith("data:") or url.endswith(".html"))]


class Firefox(Page):
    def __init__(self):
        options = webdriver.FirefoxOptions()
        options.binary_location, driver = _programs("firefox-esr", "geckodriver")
        options.add_argument("--headless")
        options.enable_bidi = True
        self.driver = webdriver.Firefox(options, webdriver.FirefoxService(driver))
        self._log = []
        self.driver.script.add_console_message_handler(self._log.append)
        self.driver.script.add_javascript_error_handler(self._log.append)

    def resize(self, width, height=800):
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, {"width": width, "height": height})

    def errors(self):
        found = [entry.text for entry in self._log if entry.level == "error"]
        self._log.clear()
        return found

    def requests(self):
        return self.run("return performance.getEntriesByType('resource').map((each) => each.name)")


def start_browser():
    return Firefox() if os.environ.get("BAYESBENCH_TEST_BROWSER") == "firefox" else Chromium()
