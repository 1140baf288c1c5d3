import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app

KEY = {"S": ["-a", "b:d"]}
AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


def answers(n_rows=300, seed=0):
    random = np.random.default_rng(seed)
    traits = random.normal(size=(n_rows, 1)) * [-1, 1, 1, 1] + random.normal(size=(n_rows, 4))
    return pd.DataFrame(np.digitize(traits, [-1.5, -0.5, 0.5, 1.5]) + 1, columns=list("abcd"))


def test_extraversion_as_r_s_psych_has_it(real_data):
    bfi = gw.read(real_data / "more/bfi.csv")
    result = gw.scales(bfi, {"E": ["-E1", "-E2", "E3", "E4", "E5"]})
    assert_allclose(result.table.loc["E", ["alpha", "omega"]], [0.76173, 0.76748], atol=2e-5)
    assert_allclose(result.table.loc["E", ["alpha_low", "alpha_high"]], [0.7475, 0.7754], atol=0.005)
    assert_allclose(result.items["alpha_if_dropped"], [0.72565, 0.69018, 0.72791, 0.70189, 0.74363], atol=1e-5)
    assert_allclose(result.items["item_rest"], [0.51627, 0.60537, 0.50457, 0.57799, 0.45424], atol=1e-5)
    assert not result.warnings
    assert "keyed as -E1 and -E2, alpha would be 0.76" in gw.scales(bfi, {"E": ["E1:E5"]}).warnings[0]


def test_the_textbook_formulas_and_the_rule_for_blanks():
    table = answers().set_axis(np.arange(300) // 2)
    keyed, result = table.assign(a=6 - table["a"]), gw.scales(table, KEY)
    total = keyed.sum(axis=1)
    assert result.table.loc["S", "alpha"] == pytest.approx(4 / 3 * (1 - keyed.var().sum() / total.var()))
    assert_allclose(result.items["item_rest"], [np.corrcoef(own, total - own)[0, 1] for _, own in keyed.items()])
    assert_allclose(result.scores["S"], total / 4)
    table = answers().astype(float)
    table.iloc[:2] = [[1, np.nan, np.nan, 4], [np.nan, np.nan, np.nan, 4]]
    assert_allclose(gw.scales(table, KEY, score="sum").scores["S"][:2], [18, np.nan])
    assert gw.scales(table, KEY, response_range=(1, 7)).scores["S"][0] == 5.5
    assert gw.scales(table, KEY, min_answered=1).table.loc["S", "unscored"] == 2


@pytest.mark.parametrize(
    ("labels", "ordered", "levels"),
    [
        (AGREE, False, None),
        (list("vzxwy"), True, None),
        (list("vzxwy"), False, list("vzxwy")),
        (["1 = no", "2", "3", "4", "5 = very"], False, None),
    ],
)
def test_words_score_as_their_numbers_though_an_item_lacks_one(labels, ordered, levels):
    table = answers().replace({"b": {1: 2}, "c": {3: 4}})
    worded = table.map(lambda number: labels[number - 1])
    if ordered:
        worded = worded.apply(lambda own: own.astype(pd.CategoricalDtype(labels, True)).cat.remove_unused_categories())
    assert_allclose(gw.scales(worded, KEY, levels=levels).scores, gw.scales(table, KEY).scores)


@pytest.mark.parametrize("words", [["Never", "Sometimes", "Often", "Always"], ["Poor", "Fair", "Good", "Excellent"]])
def test_four_words_score_from_one_to_four_even_beside_a_scale_of_five(words):
    four = answers().clip(upper=4)
    five = answers(seed=1).add_prefix("other ")
    fuller = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    worded = four.map(lambda number: words[number - 1]).join(five.map(lambda number: fuller[number - 1]))
    keys = KEY | {"T": ["other b:other d"]}
    assert_allclose(gw.scales(worded, keys).scores, gw.scales(four.join(five), keys).scores)


@pytest.mark.parametrize(
    "labels",
    [
        dict(enumerate(AGREE[::-1])) | {9: "No answer"},
        dict(enumerate("vzxwy")) | {9: "Don't know / refused", 99: "niet ingevuld"},
        {0: "not at all", 4: "very much", 9: "NOT ASKED"},
    ],
)
@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_labelled_items_keep_the_file_s_codes(tmp_path, labels, suffix):
    table = (answers() - 1.0).replace({"b": {1: 2}})
    table.iloc[:30, 1:] = 9
    write = pyreadstat.write_sav if suffix == ".sav" else pyreadstat.write_dta
    write(table, tmp_path / f"t{suffix}", variable_value_labels=dict.fromkeys(table, labels))
    scores = gw.scales(gw.read(tmp_path / f"t{suffix}"), KEY).scores
    assert_allclose(scores, gw.scales(table.mask(table == 9), KEY).scores)


def test_a_far_code_with_an_unknown_label_is_asked_about(tmp_path):
    table = answers().astype(float)
    table.iloc[:30, 1] = 9
    labels = dict(enumerate(AGREE, 1)) | {9: "niet ingevuld"}
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=dict.fromkeys(table, labels))
    with pytest.raises(gw.GlasswoodError, match="--blank 9"):
        gw.scales(gw.read(tmp_path / "t.sav"), KEY)
    assert_allclose(gw.scales(gw.read(tmp_path / "t.sav"), KEY, blank=9).scores, gw.scales(table, KEY, blank=9).scores)


def test_wrong_keys_and_weak_items_are_told_apart():
    table = answers().assign(noise=np.random.default_rng(5).integers(1, 6, 300))
    items = gw.scales(table, {"S": ["a:noise"]}).items.loc["S"]
    assert list(items.index[items["runs_against"]]) == ["a"] and list(items.index[items["weak"]]) == ["noise"]


@pytest.mark.parametrize("code", [99, -1, 9])
def test_a_code_for_a_blank_is_not_scored(code):
    table = answers()
    table.loc[7, "b"] = code
    with pytest.raises(gw.GlasswoodError, match=f"'b' holds {code} in row 8"):
        gw.scales(table, KEY)
    assert_allclose(gw.scales(table, KEY, blank=code).scores, gw.scales(table.mask(table == code), KEY).scores)


@pytest.mark.parametrize(
    ("change", "key", "cause"),
    [
        ({}, ["a"], "two items"),
        ({}, ["a", "-a"], "2 times"),
        ({}, ["a", "-q"], "no column 'q'"),
        ({"b": 3}, ["a:d"], "'b' does not vary"),
        ({"b": np.nan}, ["a:d"], "'b' does not vary"),
        ({"b": ["red", "green"] * 150}, ["a:d"], "--levels"),
    ],
)
def test_refusals_name_their_cause(change, key, cause):
    with pytest.raises(gw.GlasswoodError, match=cause):
        gw.scales(answers().assign(**change), {"S": key})


def test_the_command_keeps_the_rows_as_they_came(tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    answers().assign(zip="007").to_csv(source, index=False)
    arguments = ["scales", str(source), "--scale", "S=-a,b,c,d", "--json", "--out"]
    printed = json.loads(CliRunner().invoke(app, [*arguments, str(out)]).stdout)
    written, expected = pd.read_csv(out, dtype={"zip": str}), gw.scales(answers(), KEY)
    assert printed["table"][0]["omega"] == pytest.approx(expected.table.loc["S", "omega"])
    assert set(written["zip"]) == {"007"} and np.allclose(written["S"], expected.scores["S"])
    assert "own input" in str(CliRunner().invoke(app, [*arguments, str(source)]).exception)
