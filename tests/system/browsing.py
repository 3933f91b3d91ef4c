"""The ways in which the tests read a page in a browser."""

from pathlib import Path


def select(browser, query):
    return browser.find_elements("css selector", query)


def values(browser, query, expression):
    """Of each element `e` that matches, in one request."""
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return browser.execute_script(script, query)


def texts(browser, query):
    return values(browser, query, "e.textContent")


def shown(browser, kind="finding"):
    return values(browser, f".{kind}:not([hidden])", "e.dataset.id")


def choose(browser, **choices):
    for name, value in choices.items():
        select(browser, f"select[name={name}] option[value='{value}']")[0].click()


def visit(browser, file):
    browser.get("about:blank")
    browser.get(Path(file).resolve().as_uri())


def resize(browser, width=0, height=0):
    """With no size, it is the window's own again."""
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
