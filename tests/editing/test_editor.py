"""The editor, in Chromium, against a server of the test's own."""

import http.client
import json
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from playwright.sync_api import expect

import glasswood as gw
from glasswood.editor import marks
from glasswood.editor.changes import Change
from glasswood.editor.server import Editor
from glasswood.editor.session import Session

MARKUP = "<img src=x onerror=alert(1)>"
LOANS = gw.demo_loans(2000).replace({"purpose": {"business": MARKUP}})
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def model():
    return gw.ScorecardClassifier().fit(LOANS.drop(columns="repaid"), LOANS["repaid"]).model_


@pytest.fixture
def path(model, tmp_path):
    return gw.save(model, tmp_path / "model.gw")


def session_of(path):
    return Session(gw.load(path), LOANS, path, {"folds": 2, "n_jobs": 1})


@contextmanager
def serving(path):
    editor = Editor(session_of(path), 0)
    thread = threading.Thread(target=editor.run)
    thread.start()
    try:
        yield editor.address
    finally:
        editor.stop()
        thread.join()


def test_edits_in_the_page_are_kept_and_saved(browser, path):
    first = path.read_bytes()
    page = browser.new_page()
    events = []
    page.on("pageerror", events.append)
    page.on("console", lambda message: events.append(message.text))
    edits = page.locator("#edits li")
    with serving(path) as address:
        page.on("request", lambda request: urlsplit(request.url).hostname == "127.0.0.1" or events.append(request.url))
        page.goto(address)
        page.get_by_label("debt_ratio: cut 1", exact=True).fill("0.35")
        page.keyboard.press("Enter")
        expect(edits).to_contain_text(["0.35"])
        assert MARKUP in page.locator("#parts").inner_text() and not page.locator("img").count()

        handle = page.get_by_label("debt_ratio: handle 1")
        handle.press("ArrowLeft")
        expect(handle).not_to_have_attribute("aria-valuetext", "0.35")
        expect(handle).to_be_focused()
        page.keyboard.press("Control+z")
        expect(handle).to_have_attribute("aria-valuetext", "0.35")
        handle.hover()
        page.mouse.down()
        page.mouse.move(handle.bounding_box()["x"] - 100, handle.bounding_box()["y"] + 20)
        page.mouse.up()
        expect(handle).not_to_have_attribute("aria-valuetext", "0.35")
        assert float(handle.get_attribute("aria-valuetext")) < 0.35

        second = browser.new_page()
        second.goto(address)
        second.get_by_label("late_payments: drop").click()
        expect(second.locator("#edits li")).to_have_count(2)
        page.get_by_label("years_employed: drop").dispatch_event("click")
        expect(page.locator("#error")).to_contain_text("another tab")
        page.reload()
        expect(edits).to_have_count(2)

    with serving(path) as address:
        page.goto(address)
        expect(edits).to_have_count(2)
        page.get_by_label("purpose: points of", exact=False).first.fill("-33")
        page.keyboard.press("Enter")
        expect(edits).to_have_count(3)
        shown = [float(each.input_value()) for each in page.locator("td input").all()]

        questions = []
        page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
        for name in ("model.gw", "new.gw"):
            page.get_by_role("button", name="Save…").click()
            page.get_by_label("File", exact=True).fill(name)
            page.keyboard.press("Enter")
        expect(page.locator("#lines")).to_contain_text("new.html")
    saved = gw.load(path.with_name("new.gw"))
    assert questions == ["Replace model.gw?"] and path.read_bytes() == first and not events
    assert set(saved.card()["points"][1:]) == set(shown) and -33 in shown and "late_payments" not in saved.columns_
    report = path.with_name("new.html").read_text()
    assert "Dropped late_payments." in report and MARKUP not in report


def test_the_server_answers_only_its_own_page(path):
    with serving(path) as address:
        url = urlsplit(address)

        def status(**headers):
            connection = http.client.HTTPConnection(url.netloc)
            connection.request("POST", "/ask", json.dumps({"command": "state"}), {"X-Token": url.fragment} | headers)
            found = connection.getresponse().status
            connection.close()
            return found

        assert url.hostname == "127.0.0.1" and status() == status(Origin=f"http://{url.netloc}") == 200
        assert status(Host="elsewhere.test") == status(Origin="http://elsewhere.test") == 403
        assert status(**{"X-Token": "guess"}) == 403


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_edits_saves_the_card_that_is_shown_and_can_be_undone(path, seed):
    random = np.random.default_rng(seed)
    session = session_of(path)
    first = session.state()
    for _ in range(25):
        state = session.state()
        part = random.choice([each for each in state["parts"] if each["kind"] != "grid"])
        changes = [Change("add", name) for name in state["spare"][:1]]
        if part["kind"] == "amounts":
            taken = {mark["text"] for mark in part["marks"]}
            changes += [Change("cut", part["title"], text=text) for text in part["stops"][5:-5:9] if text not in taken]
            changes += [Change("uncut", part["title"], place) for place in range(len(part["marks"]))]
        else:
            groups = [(place, row["levels"]) for place, row in enumerate(part["rows"]) if row["levels"]]
            changes += [Change("part", part["title"], at, levels[0][0]) for at, levels in groups if len(levels) > 1]
            changes += [Change("merge", part["title"], at, groups[0][0]) for at, _ in groups[1:]]
        try:
            session.change(changes[random.integers(len(changes))] if changes else Change("explain", part["title"]))
        except gw.GlasswoodError as error:
            assert "no row holds" not in str(error) and "gap" not in str(error)
    assert session.version > 18
    state = session.state()
    saved = gw.load(session.save("new.gw", "", may_replace=False)[0])
    assert set(saved.card()["points"][1:]) | {0} == {
        row["points"][0] for each in state["parts"] for row in each["rows"]
    } | {0}
    assert np.count_nonzero(saved.predict(LOANS) != gw.load(path).predict(LOANS)) == state["n_changed"]
    session.step(-99)
    assert session.state()["parts"] == first["parts"]


def test_removing_a_mark_that_was_added_gives_the_rows_back():
    rows = [
        marks.Row("knot", high=1),
        marks.Row("knot", low=4, high=6, slides=True),
        marks.Row("knot", low=9, slides=True),
    ]
    for mark in (0, 2, 5, 7, 10):
        more = marks.added(rows, mark)
        assert_array_equal(marks.marks_of(more), sorted([1, 4, 6, 9, mark]))
        assert marks.removed(more, mark) == rows
