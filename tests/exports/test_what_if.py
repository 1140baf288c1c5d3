"""The what-if form's own script, in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from forms import loan_card
from glasswood.report.what_if import what_if

FORM = """<section>
  <form id="what-if"><input id="income"><input id="account"></form>
  <div id="what-if-answer"></div>
</section>"""


@pytest.fixture(scope="module")
def answer_to():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium to test pages")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path).new_page()
        page.set_content(f"{FORM}<script>{what_if(loan_card())['script']}</script>")

        def typed(income, account):
            page.fill("#income", income)
            page.fill("#account", account)
            lines = page.locator(".line").all()
            return page.inner_text(".chip"), [line.locator("*").all_inner_texts() for line in lines]

        yield typed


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
