"""The report in a real browser."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import glasswood as gw
from forms import additive_model, hybrid_tree_model, rule_model
from synthetic import mixed_table

LOANS = gw.demo_loans(1500)
MARKUP = "<img src=x>$\\b{$</svg>"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to test pages")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report, and fail if it logs anything or asks for another file."""
    page, events = browser.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("request", lambda request: request.url.endswith("report.html") or events.append(request.url))

    def opened(result):
        page.goto(result.report(tmp_path / "report.html").as_uri())
        return page

    yield opened
    page.close()
    assert events == []


def test_the_page_shows_the_result_and_no_row(show):
    result = gw.compare(LOANS, "repaid", learners=["cart", "knn"], folds=4)
    page = show(result)
    assert page.inner_text(".verdict h2") == result.verdict.headline
    assert page.locator(".scores tbody tr").count() == len(result.table)
    assert f"{result.table.loc[result.verdict.recommended, 'log_loss']:.3f}" in page.inner_text(".scores .chosen")
    assert page.locator(".tree .answer").count() == result.recommended.form.n_leaves
    counts = page.locator(".confusion :is(.right, .wrong)").all_inner_texts()
    assert list(map(int, counts)) == result.confusion.to_numpy().ravel().tolist()
    assert [figure.bounding_box()["height"] > 200 for figure in page.locator("figure svg").all()] == [True] * 3
    assert not re.search(r"L\d{5}", page.content())
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 4


@pytest.mark.parametrize(
    ("task", "n_classes", "key"),
    [("regression", 2, "linear"), ("classification", 4, "c45"), ("classification", 3, "lda")],
)
def test_it_fits_a_phone(show, task, n_classes, key):
    table, y = mixed_table(task, 300, n_classes=n_classes)
    page = show(gw.compare(table.assign(y=y), "y", learners=[key], folds=3))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert ("Residuals" in page.inner_text("main")) == (task == "regression")


@pytest.mark.parametrize(("n_classes", "width"), [(3, 360), (10, 360), (10, 1000)])
def test_a_sum_of_many_classes_keeps_its_words_in_sight_and_its_weights_whole(show, n_classes, width):
    table = LOANS[["age", "account"]].assign(band=pd.qcut(LOANS["age"] + LOANS["amount"] / 2000, n_classes, False))
    page = show(gw.compare(table, "band", task="classification", learners=["linear"], folds=3, max_size=500))
    page.set_viewport_size({"width": width, "height": 700})
    edges = page.locator(".group span").evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")
    heights = page.locator(".group b").evaluate_all("all => all.map(each => each.offsetHeight)")
    assert len(edges) > 1 and max(edges) <= width and max(heights) < 1.5 * min(heights)


@pytest.mark.parametrize("key", ["linear", "cart"])
def test_users_text_stays_text(show, key):
    table, y = mixed_table(n_rows=300, n_classes=3)
    table["grade"] = table["grade"].cat.rename_categories(lambda level: MARKUP + level)
    table = table.assign(colour=MARKUP + table["colour"], y=MARKUP + y).add_prefix(MARKUP)
    page = show(gw.compare(table, MARKUP + "y", learners={MARKUP: key}, folds=3))
    assert page.locator("img").count() == 0
    assert page.title() == f"Predicting {MARKUP}y"
    assert MARKUP + "amount" in page.inner_text(".model")


@pytest.mark.parametrize("y", [np.arange(90) % 2, np.zeros(90, int), np.arange(90) % 30, np.full(90, 0.5)])
def test_a_result_with_nothing_to_show_still_has_a_page(show, y):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=90), "y": y})
    assert "always" in show(gw.compare(table, "y", learners=["cart"], folds=3)).inner_text(".model")


def test_results_render_in_notebooks(browser):
    page, result = browser.new_page(), gw.compare(LOANS, "repaid", learners=["knn"], folds=3)
    for shown, words in [
        (additive_model(), "account is none and amount > 5,000"),
        (hybrid_tree_model(), "score > 2,000"),
        (rule_model(), "3. otherwise"),
        (result.model("knn"), "black box"),
        (result, result.verdict.headline),
    ]:
        page.set_content(f"<h2 id=own>The notebook's own</h2>{shown._repr_html_()}")
        assert words in page.inner_text(".glasswood")
        assert page.evaluate("getComputedStyle(own).fontSize") == "24px"


@pytest.mark.parametrize("key", ["scorecard", "cart"])
def test_what_if_follows_the_model_on_a_phone(show, key):
    result = gw.compare(LOANS, "repaid", learners=[key], folds=3, protected="age>=40", favourable="yes")
    page, model = show(result), result.recommended
    page.set_viewport_size({"width": 360, "height": 700})
    seen = set()
    for _, case in pd.concat([LOANS[:6], LOANS[LOANS["income"].isna()][:1]]).iterrows():
        for name, field in zip(model.columns_, page.locator("#what-if :is(input, select)").all(), strict=True):
            text = "" if pd.isna(case[name]) else str(case[name])[: 10 if name == "applied" else None]
            (field.select_option if model.kinds_[name] == "category" else field.fill)(text)
        assert page.inner_text("#what-if-answer .chip") == model.predict(case)[0]
        assert f"yes {model.predict_proba(case)[0, 1]:.1%}" in page.inner_text(".chances")
        seen.add(tuple(page.locator("#what-if-answer :is(.step, .line)").all_inner_texts()))
    assert len(seen) > 2 and page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "age>=40" in page.locator(".impact").first.inner_text()
