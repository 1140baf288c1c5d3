"""The report in a real browser."""

import re

import numpy as np
import pandas as pd
import pytest

import glasswood as gw
from applicants import card_model
from forms import additive_model, hybrid_tree_model, rule_model
from glasswood.data.dataset import build_dataset
from glasswood.learners.base import profiled
from glasswood.models.additive import Additive
from glasswood.models.factors import Threshold
from glasswood.models.model import Model
from synthetic import mixed_table

LOANS = gw.demo_loans(1500)
MARKUP = "<img src=x>$\\b{$</svg>"
SIDES = ("top", "right", "bottom", "left")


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
    edges = page.locator(".block tbody th").evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")
    heights = page.locator(".block b").evaluate_all("all => all.map(each => each.offsetHeight)")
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
        (additive_model(), "account, with amount"),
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


def n_pages(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4", margin=dict.fromkeys(SIDES, "15mm"))))


def test_the_page_shows_each_row_of_the_card_with_its_evidence(browser):
    model = card_model()
    page = browser.new_page()
    page.set_content(model._repr_html_())
    rows = model.card().query("column == 'bureau'")
    block = page.locator(".block", has_text="bureau")
    assert f"IV\xa0{rows['information_value'].iloc[0]:.2f}" in block.inner_text()
    assert [line.split("\t") for line in block.locator("tbody tr").all_inner_texts()] == [
        [
            row.band,
            f"{row.points:+.0f}" if row.points else "0",
            f"{row.cases:.0f}",
            f"{row.rate:.0%}",
            f"{row.weight_of_evidence:+z.2f}",
        ]
        for row in rows.itertuples()
    ]


def test_a_card_of_twenty_columns_prints_on_one_page(browser):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 20))).add_prefix("measurement_")
    data = build_dataset(table, table.sum(axis=1) > 0, "classification")
    terms = tuple((Threshold(column, cut),) for column in range(20) for cut in (-0.5, 0, 0.5))
    form = Additive([-90], terms, np.full((60, 1), 3), "logit", 0.05)
    page = browser.new_page()
    page.set_content(profiled(Model("by hand", data.schema, data.target, form), data)._repr_html_())
    assert page.locator(".block tbody tr").count() == 81
    assert n_pages(page) == 1


def test_seven_classes_head_every_block_and_key_the_curves(show):
    table = LOANS[["age", "account"]].assign(band=pd.qcut(LOANS["age"], 7, list("tuvwxyz")).astype(str))
    page = show(gw.compare(table, "band", learners=["linear"], folds=3, max_size=500))
    headings = page.locator(".block thead").all_inner_texts()
    assert len(headings) == 3 and all("\tt\tu\tv\tw\tx\ty\tz\t" in each for each in headings)
    assert page.locator(".key span").all_inner_texts() == list("tuvwxyz")
    assert page.locator(".curve svg").count() == 1


def test_a_drawn_card_keeps_its_columns_in_a_browser(browser):
    page = browser.new_page()
    page.set_content(gw.export(card_model(), "svg"))
    boxes = [page.locator("text", has_text=words).bounding_box() for words in ("560 to 699", "code -7", "built")]
    assert np.ptp([box["x"] + box["width"] for box in boxes]) < 3
