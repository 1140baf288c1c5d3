"""Advice on cards in whole points, with their slides, codes and ties."""

import json
import os

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import glasswood as gw
from forms import CARD_KINDS, CARD_PROFILES, CARD_SCHEMA, card_cases, loan_card, random_card
from glasswood.answers import program
from glasswood.cli.explain import explain
from glasswood.data.dataset import build_dataset
from glasswood.data.encoding import encode
from glasswood.data.schema import Schema
from glasswood.models.decision import Decision
from glasswood.models.profile import Profile, learn_profiles

CASES = card_cases()
CELLS = [encode(CASES[column.name], column) for column in CARD_SCHEMA.columns]


def costs_from(row):
    """(columns, cases): the documented cost of moving this case to each other, or infinity where advice may not."""
    costs = []
    for index, (column, cells) in enumerate(zip(CARD_SCHEMA.columns, CELLS, strict=True)):
        profile = CARD_PROFILES[index]
        is_offered = ~np.isnan(cells) & ~np.isin(cells, column.codes)
        if column.kind == "category":
            is_offered &= cells < len(column.levels)
            cost = np.ones(len(cells))
        elif is_offered[row]:
            cost = np.abs(cells - cells[row]) / profile.spread
        else:
            cost = 1 + np.abs(cells - profile.typical) / profile.spread
        stays = np.isclose(cells, cells[row], equal_nan=True)
        costs.append(np.where(stays, 0, np.where(is_offered, cost, np.inf)))
    return np.array(costs)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", CARD_KINDS)
def test_advice_is_the_cheapest_of_every_case(kind, seed):
    model = random_card(kind, seed)
    answers = model.predict(CASES)
    random = np.random.default_rng(seed)
    statuses = []
    for row in random.choice(len(CASES), 12):
        if kind == "number":
            want = (round(answers[row]) + 1, None)
            works = answers >= want[0]
        else:
            want = random.choice([each for each in model.classes_ if each not in (answers[row], "o")])
            works = answers == want
        costs = costs_from(row)
        most = int(random.integers(1, 5))
        works &= np.isfinite(costs).all(axis=0) & ((costs > 0).sum(axis=0) <= most)

        case = CASES.iloc[row].to_dict()
        advice = gw.recourse(model, case, want, changeable=list(CASES), max_changes=most)
        statuses.append(advice.status)
        assert advice.status == ("optimal" if works.any() else "impossible")
        for option in advice.options:
            assert option.cost == pytest.approx(costs.sum(axis=0)[works].min())
            [answer] = model.predict(case | option.changes)
            assert answer >= want[0] if kind == "number" else answer == want
            works &= ~(costs[[name in option.changes for name in CASES]] > 0).all(axis=0)
            if len(model.form.intercept) == 1:
                rise = gw.explain(model, case | option.changes).score - gw.explain(model, case).score
                assert sum(gain.points for gain in option.gains) == pytest.approx(rise, abs=1e-8)
    assert "optimal" in statuses


def test_a_search_without_proof_offers_no_code_either():
    offered = set()
    for seed in range(3):
        model = replace(random_card("many classes", seed), decision=Decision(costs=1 - np.eye(4)))
        for _, case in CASES.sample(10, random_state=seed).iterrows():
            advice = gw.recourse(model, case, "w", ranges={"debts": (-9, 12), "years": (0, 100)})
            assert advice.status != "impossible"
            assert all(model.predict(dict(case) | option.changes)[0] == "w" for option in advice.options)
            offered.update(change for option in advice.options for change in option.changes.items())
    assert len(offered) > 10
    assert offered.isdisjoint([("debts", -7), ("debts", 5), ("years", 99)])


def test_advice_names_the_rows_and_the_points_gained():
    advice = gw.recourse(loan_card(), {"income": 15_000, "account": "none"}, "yes", changeable=["income", "account"])
    assert [gain.text for gain in advice.options[0].gains] == [
        "income 20,000 or less → income 31,100 (between 20,000 and 35,000): +28.1 points",
        "account is none → account is current or savings: +25 points",
    ]
    assert advice.options[0].gains[1].text in repr(advice)
    assert advice.to_dict()["options"][0]["gains"][1]["points"] == 25


@pytest.mark.parametrize("limits", [{}, {"up_only": "income"}, {"down_only": "income"}], ids=str)
def test_a_code_is_filled_in_like_a_blank(limits):
    [option] = gw.recourse(loan_card(), {"income": -7, "account": "current"}, "yes", **limits).options
    assert option.changes == {"income": 36_000}
    assert option.cost == 1
    assert "instead of code -7" in option.text


def test_what_the_solver_prints_stays_out_of_the_command_s_json(tmp_path, monkeypatch, capfd):
    solve = program.milp
    written = []

    def noisy(*arguments, **options):
        written.append(os.write(1, b"a line of the solver's own\n"))
        return solve(*arguments, **options)

    monkeypatch.setattr(program, "milp", noisy)
    monkeypatch.setattr("glasswood.answers.enumeration.MOST_COLUMNS", -1)
    (tmp_path / "new.csv").write_text("income,account\n15000,current\n")
    saved = gw.save(loan_card(), tmp_path / "card.gw")
    explain.__wrapped__(saved, tmp_path / "new.csv", want="yes", as_json=True, reading={})
    assert json.loads(capfd.readouterr().out)["advice"]["options"][0]["gains"][0]["column"] == "income"
    assert written


def test_a_profile_is_of_the_amounts_alone():
    table = pd.DataFrame({"bureau": [-7] * 6 + [300, 400, 500, 600, 700, 9999], "only": [-7, -8] * 6})
    data = build_dataset(table, np.arange(12) % 2, "classification")
    schema = Schema(tuple(replace(column, codes=(-8, -7, 9999)) for column in data.schema.columns))
    assert learn_profiles(data, schema, [0, 1]) == {0: Profile(500, 300, 700, 200, 2), 1: Profile(0)}
