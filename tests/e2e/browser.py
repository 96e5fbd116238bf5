"""Chromium on the web console, used as a person would."""

import json
import os
import shutil
from urllib.parse import urlencode

from harness import eventually
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

CHROMIUM = shutil.which("chromium")
DRIVER = shutil.which("chromedriver")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# A live page may replace an element between finding and using it.
NOT_YET = (exceptions.StaleElementReferenceException, exceptions.ElementNotInteractableException,
           exceptions.ElementClickInterceptedException)
# Where Cytoscape keeps its instance.
CY = "document.querySelector('.canvas')?._cyreg.cy"


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(DRIVER), options=options)
        self.origins = set()
        self.resize()

    def resize(self, width=1440, height=860):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                      mobile=False)

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def prefer(self, scheme):
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, server, view="", **parameters):
        self.origins.add(server.url)
        self.driver.get(f"{server.url}/ui#/{view}{'?' * bool(parameters)}{urlencode(parameters, doseq=True)}")

    def back(self):
        self.script("history.back()")

    def _use(self, by, selector, use):
        def probe():
            try:
                shown = next((found for found in self.driver.find_elements(by, selector) if found.is_displayed()), None)
                return shown is not None and [use(shown)]
            except NOT_YET:
                return False
        return eventually(probe, selector)[0]

    def click(self, text, within=""):
        """The first link or button that says this. `within` is an XPath."""
        selector = f"{within}//*[self::a or self::button or self::summary][normalize-space()='{text}']"
        self._use(By.XPATH, selector, lambda element: element.click())

    def fill(self, name, text, within=""):
        self._use(By.CSS_SELECTOR, f"{within} :is(input, textarea)[name={name}]",
                  lambda element: (element.clear(), element.send_keys(text)))

    def search(self, text):
        self.fill("q", text + Keys.ENTER)

    def tick(self, label):
        self._use(By.CSS_SELECTOR, f"input[aria-label='Select {label}']", lambda element: element.click())

    def confirm(self, verb):
        """Presses a dialog's button, and waits until that is done."""
        self.click(verb, within="//dialog")
        self.lacks("dialog")

    def choose(self, name, value):
        self._use(By.CSS_SELECTOR, f"select[name={name}] [value='{value}']", lambda element: element.click())

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def text(self, selector="body"):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join('\\n')",
                           selector)

    def sees(self, *texts, within="body"):
        eventually(lambda: all(text in self.text(within) for text in texts), f"{texts} in {within}")

    def count(self, selector):
        """How many such elements are shown."""
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).length", selector)

    def has(self, selector, count):
        eventually(lambda: self.count(selector) == count, f"{count} of {selector}")

    def lacks(self, selector):
        self.has(selector, 0)

    def place_of(self, selector):
        """The middle of the first such element."""
        return eventually(lambda: self.script(
            "const box = document.querySelector(arguments[0])?.getBoundingClientRect();"
            "return box?.width && [box.x + box.width / 2, box.y + box.height / 2]", selector), selector)

    def click_at(self, x, y, clicks=1, modifiers=0):
        """`clicks` is 2 for the second click of a double click."""
        for event in ("mousePressed", "mouseReleased"):
            self.devtools("Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=clicks,
                          modifiers=modifiers)

    def tab_to(self, words):
        for _ in range(80):
            self.press(Keys.TAB)
            if words in self.script("const e = document.activeElement; return e.ariaLabel ?? e.innerText"):
                return
        raise AssertionError(f"Tab does not reach {words}")

    def download(self, folder, name, format):
        """From the dialog of an export."""
        self.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        self.choose("format", format)
        self.confirm("Download")
        return eventually(lambda: (folder / name).exists() and (folder / name).read_bytes(), name)

    def graph(self, expression):
        """The value of an expression about `cy`, the graph that is drawn."""
        return self.script(f"const cy = {CY}; return cy && ({expression})")

    def nodes(self, count):
        """Each node's position and data by document id, once there are so many."""
        eventually(lambda: self.graph("cy.nodes().length") == count, f"{count} nodes")
        found = self.graph("JSON.stringify(cy.nodes().map(n => [n.id().slice(1), {...n.data(), at: n.position()}]))")
        return dict(json.loads(found))

    def click_node(self, identifier, shift=False):
        """Just off its centre: Cytoscape misses a point exactly between a diamond's tips."""
        x, y = self.graph(f"""(({{x, y}}, box) => [box.x + x + 2, box.y + y])(
            cy.getElementById({json.dumps("n" + identifier)}).renderedPosition(),
            cy.container().getBoundingClientRect())""")
        self.click_at(x, y, modifiers=8 * shift)

    def drop(self, path, onto=".drop"):
        self.has(onto, 1)
        self.script("document.querySelector(arguments[0]).scrollIntoView({block: 'nearest'})", onto)
        x, y = self.place_of(onto)
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for event in ("dragEnter", "dragOver", "drop"):
            self.devtools("Input.dispatchDragEvent", type=event, x=x, y=y, data=data)

    def leave(self):
        """Checks what the pages did: no script error, no breach of the policy, no request to another host."""
        self.driver.get("about:blank")
        self.resize()
        complaints = [entry for entry in self.driver.get_log("browser") if entry["source"] != "network"]
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        assert not complaints
        assert any(url.endswith("/ui/console.js") for url in urls)
        ours = tuple(f"{origin}/" for origin in self.origins)
        assert not [url for url in urls if not url.startswith((*ours, "blob:", "data:", "chrome:"))]
