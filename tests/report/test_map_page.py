"""A map's page in a real browser."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import rgb_to_hsv, to_rgb
from playwright.sync_api import sync_playwright

import glasswood as gw
from synthetic import mixed_table

MARKUP = "<img src=x></svg></script>"


@pytest.fixture
def page():
    """It fails if the page logs anything or asks for another file."""
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to test pages")
    with sync_playwright() as playwright:
        page, events = playwright.chromium.launch(executable_path=path).new_page(), []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.on("request", lambda request: request.url.endswith("map.html") or events.append(request.url))
        yield page
    assert events == []


def test_the_graph_is_coloured_and_clicked_and_fits_a_phone_and_paper(page, tmp_path):
    table, y = mixed_table(n_rows=600)
    table = table.assign(colour=MARKUP + table["colour"], y=MARKUP + y).add_prefix(MARKUP)
    result = gw.map(table, MARKUP + "y", lens=MARKUP + "amount", learners=["linear"])
    page.goto(result.report(tmp_path / "map.html").as_uri())
    circles = page.locator(".graph circle")
    assert (circles.count(), page.locator(".graph line").count()) == (len(result.nodes), len(result.edges))
    assert page.locator("img").count() == 0 and page.title() == f"A map of {MARKUP}y"

    page.select_option(".graph select", label=f"lens: {MARKUP}amount")
    lightness = np.array([int(each.get_attribute("fill")[3:5], 16) for each in circles.all()])
    assert (np.diff(lightness[result.nodes["mean_lens"].argsort()]) <= 0).all() and np.ptp(lightness) > 100
    assert page.locator(".legend:visible").count() == 1

    page.set_viewport_size({"width": 360, "height": 700})
    circles.nth(1).click()
    assert re.match(rf"Node 2\s+rows\s+{result.nodes.loc[2, 'size']}\s", page.inner_text(".details"))
    circles.nth(0).press("Enter")
    assert page.inner_text(".details").startswith("Node 1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert 1 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 3


def test_levels_named_for_colours_get_them_and_a_clicked_node_s_details_are_in_sight(page, tmp_path):
    amounts = np.random.default_rng(0).normal(size=(400, 2))
    table = pd.DataFrame(amounts, columns=["a", "b"])
    table["rating"] = pd.cut(table["a"], [-9, -0.5, 0.5, 9], labels=["Red", "Yellow", "Green"]).astype(str)
    page.set_viewport_size({"width": 1280, "height": 500})
    page.goto(gw.map(table, "rating", lens="a", learners=[]).report(tmp_path / "map.html").as_uri())
    circles = page.locator(".graph circle")
    fills = {each.get_attribute("fill") for each in circles.all()}
    red, yellow, green = sorted(360 * rgb_to_hsv(to_rgb(fill))[0] for fill in fills)
    assert red < 10 and 45 < yellow < 65 and 100 < green < 160

    page.locator(".graph svg").evaluate("svg => svg.scrollIntoView()")
    min(circles.all(), key=lambda each: each.bounding_box()["y"]).click()
    box = page.locator(".details").bounding_box()
    assert box["y"] >= 0 and box["y"] + box["height"] <= 500


def test_a_node_of_one_row_gives_nothing_away(tmp_path):
    table = pd.DataFrame({"pay": np.append(np.linspace(0, 1, 99) ** 2, 987_654), "y": np.linspace(0, 1, 100) ** 3})
    result = gw.map(table, "y", learners=[], lens="pay", spacing="widths")
    assert "987,654" in str(result)
    assert "987" not in re.sub(r"<svg.*</svg>", "", result.report(tmp_path / "map.html").read_text(), flags=re.S)
