"""PMML's own elements give the answer, as a system that reads only those would need."""

from xml.etree import ElementTree

import pandas as pd
import pytest
from msgspec.structs import replace

import glasswood as gw
from exports.systems import on
from forms import CASES, additive_model, hybrid_tree_model, loan_card, random_card, rule_model
from glasswood.data.schema import Target
from synthetic import mixed_table, unfamiliar_rows


@pytest.mark.parametrize(
    ("model", "tags"),
    [
        (loan_card(), ["Scorecard"]),
        (additive_model(), ["RegressionModel"]),
        (rule_model(), ["RuleSetModel"]),
        (hybrid_tree_model(), ["TreeModel"]),
        (random_card("many classes", 0), ["MiningModel", *["Scorecard"] * 4]),
    ],
)
def test_each_form_is_its_own_element(model, tags):
    document = ElementTree.fromstring(gw.export(model, "pmml"))
    assert (document.tag, document.get("version")) == ("{http://www.dmg.org/PMML-4_4}PMML", "4.4")
    assert [each.tag.partition("}")[2] for each in document.iterfind(".//*[@functionName]")] == tags


def test_a_control_character_is_refused():
    with pytest.raises(gw.GlasswoodError, match=r"control character in '.*a\\x01"):
        gw.export(replace(loan_card(), target=Target("repaid", ("a\x01", "b"))), "pmml")


@on("pmml4s")
def test_the_reason_codes_are_the_blocks_that_lose_most_points(run):
    cases = pd.DataFrame({"income": [10_000.0, None], "account": ["none", "none"]})
    found = run(loan_card(), cases)[["reason_code_1", "reason_code_2"]]
    assert found.to_numpy().tolist() == [["income", "account"], ["account", "income"]]


@on("pmml4s")
def test_a_tree_and_rules_predict_the_target_themselves(run):
    tree = gw.learner("c45").fit(*mixed_table()).model_
    for model, cases in [(tree, unfamiliar_rows()), (rule_model(), CASES)]:
        assert run(model, cases)[f"predicted_{model.target.name}"].tolist() == model.predict(cases).tolist()
