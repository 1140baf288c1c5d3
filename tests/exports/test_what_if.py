"""The what-if form's own script, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import glasswood as gw
from forms import loan_card
from glasswood.models.decision import Decision
from glasswood.report.what_if import what_if

FORM = """<section>
  <form id="what-if"><input id="income"><input id="account"></form>
  <div id="what-if-answer"></div>
</section>"""


def form_of(browser, model):
    page = browser.new_page()
    page.set_content(f"{FORM}<script>{what_if(model)['script']}</script>")
    return page


@pytest.fixture(scope="module")
def page(browser):
    return form_of(browser, loan_card())


@pytest.fixture
def answer_to(page):
    def typed(income, account):
        page.fill("#income", income)
        page.fill("#account", account)
        lines = page.locator(".line").all()
        return page.inner_text(".chip"), [line.locator("*").all_inner_texts() for line in lines]

    return typed


def test_the_form_shows_the_row_of_each_block(answer_to):
    decision, lines = answer_to("27000", "none")
    assert decision == "no"
    assert lines == [
        ["yes", ""],
        ["+10", "start"],
        ["-20.3", "income between 20,000 and 35,000"],
        ["-25", "account is none"],
        ["0", "income 80,000 or less and account is current or none"],
        ["-35.3", "total"],
    ]
    assert ["-30", "income is code -7"] in answer_to("-7", "none")[1]
    assert ["-12", "income is blank"] in answer_to("", "none")[1]


def test_the_form_decides_at_the_pass_mark_as_the_model_does(answer_to):
    model = loan_card()
    mark = 35_000 + 25_000 * 15 / 21  # The slide gives back the 15 points that the case lacks.
    assert model.points({"income": mark, "account": "none"})[0] == pytest.approx(0)
    for income, expected in [(mark, "no"), (mark + 0.01, "yes")]:
        assert answer_to(repr(income), "none")[0] == expected


@pytest.mark.parametrize("typed", ["48-", "12k", "12000,50", "12,000", "34%", "1 2", "0x10", "Infinity", "1e999"])
def test_what_predict_refuses_is_marked_and_gets_no_decision(page, typed):
    with pytest.raises(gw.GlasswoodError):
        loan_card().predict({"income": typed, "account": "none"})
    page.fill("#income", typed)
    assert page.get_attribute("#income", "aria-invalid") == "true"
    assert page.inner_text("#income + small") == "Not a number"
    assert page.locator(".chip, .chances, .line").count() == 0


@pytest.mark.parametrize("typed", [" 27000 ", "2.7e4", "+27000.", "n/a", "-7"])
def test_what_predict_reads_is_read_alike(page, answer_to, typed):
    total = answer_to(typed, "none")[1][-1][0]
    assert float(total) == pytest.approx(loan_card().points({"income": typed, "account": "none"})[0], abs=0.05)
    assert page.get_attribute("#income", "aria-invalid") == "false"
    assert page.inner_text("#income + small") == ""


def test_a_value_beyond_those_of_training_is_marked(page, answer_to):
    assert answer_to("900000", "savings")[0] == "yes"
    assert page.inner_text("#income + small") == "Training saw only 5,000 to 90,000"


def test_a_tree_says_that_a_field_is_blank(browser):
    table = pd.DataFrame({"income": np.arange(100.0)})
    page = form_of(browser, gw.CARTClassifier().fit(table, table["income"] > 30).model_)
    page.fill("#income", "70")
    assert page.inner_text(".step").startswith("income > 30")
    page.fill("#income", "")
    assert page.inner_text(".step") == "income is blank"


def test_the_form_names_a_cut_off(browser):
    page = form_of(browser, replace(loan_card(), decision=Decision(1, 0.3)))
    page.fill("#income", "35000")
    page.fill("#account", "none")
    assert (page.inner_text(".chip"), page.inner_text(".chances")) == ("yes", "no 62.7% · yes 37.3%")
    assert "Decides yes when its chance is 0.3 or more" in page.inner_text("#what-if-answer")
