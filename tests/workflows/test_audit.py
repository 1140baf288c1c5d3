import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

import glasswood as gw


def past(**groups):
    """Each group's number selected and its size."""
    rows = [
        (name, "yes" if row < selected else "no") for name, (selected, size) in groups.items() for row in range(size)
    ]
    return pd.DataFrame(rows, columns=["group", "hired"])


def audited(table, **options):
    return gw.audit(table, "group", "yes", decisions="hired", **options).table.loc["group"]


@pytest.mark.parametrize(
    ("first", "second", "verdict"), [(50, 40, "met"), (50, 39, "not met"), (0, 0, "undefined"), (35, 28, "met")]
)
def test_the_four_fifths_rule_whatever_the_names(first, second, verdict):
    for names in ("ab", "zb"):
        table = audited(past(**dict(zip(names, [(first, 100), (second, 100)], strict=True))))
        assert sorted(table["four_fifths"]) == sorted(["reference", verdict])


def test_a_group_of_one_is_kept_and_is_never_the_reference():
    table = audited(past(a=(50, 100), b=(45, 100), lone=(1, 1)))
    assert table["four_fifths"].to_dict() == {"lone": "too few to tell", "a": "reference", "b": "met"}
    assert audited(past(a=(50, 100), b=(45, 100)), reference="b").loc["a", "ratio"] == pytest.approx(50 / 45)


def test_fisher_s_test_and_the_interval_s_coverage():
    chances = hypergeom.pmf(np.arange(41), 90, 38, 40)
    assert audited(past(a=(27, 50), b=(11, 40))).loc["b", "p_value"] == pytest.approx(
        chances[chances <= chances[11] * (1 + 1e-9)].sum()
    )
    random = np.random.default_rng(0)
    rows = [
        audited(past(a=(random.binomial(80, 0.5), 80), b=(random.binomial(50, 0.3), 50)), reference="a").loc["b"]
        for _ in range(120)
    ]
    assert 0.89 < np.mean([row["ratio_low"] < 0.6 < row["ratio_high"] for row in rows]) < 1


def test_bands_sets_blanks_intersections_and_error_rates():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Age": random.integers(20, 60, 600).astype(float), "race": random.choice(list("xyz"), 600)})
    table = table.assign(hired=random.random(600) < 0.5, good=random.random(600) < 0.5)
    table.loc[:4, "Age"] = np.nan
    result = gw.audit(table, ["Age>=40", "race=x|y"], True, decisions="hired", target="good")
    assert result.table.groupby("attribute")["cases"].sum().tolist() == [600] * 3
    own, row = (
        table[(table.Age >= 40) & (table.race == "z")],
        result.table.loc[("Age>=40 & race=x|y", "Age>=40 & not x|y")],
    )
    assert (row["cases"], row["rate"]) == (len(own), own.hired.mean())
    assert row["false_rejection"] == pytest.approx(1 - own.hired[own.good].mean())
    assert result.table.loc[("Age>=40", "(blank)"), "cases"] == 5
    assert json.dumps(result.to_dict(), allow_nan=False) and "too few to tell" in repr(result)


def biased(n_rows=2500):
    random = np.random.default_rng(0)
    group, skill = random.choice(["a", "b"], n_rows), random.normal(size=n_rows)
    district = np.where((group == "a") ^ (random.random(n_rows) < 0.05), "north", "south")
    hired = skill + 1.2 * (group == "a") + random.logistic(size=n_rows) / 2 > 1
    return pd.DataFrame({"group": group, "district": district, "skill": skill, "hired": hired})


def test_compare_keeps_groups_out_and_names_their_stand_ins():
    table = biased()
    result = gw.compare(table, "hired", learners=["linear"], protected="group", favourable=True)
    held_out = result.predictions()
    rates = held_out["prediction"].groupby(table["group"]).mean()
    assert "group" not in result.recommended.columns_ and result.audit.stand_ins == {"group": ["district"]}
    assert result.table.loc["linear", "impact_ratio"] == pytest.approx(rates["b"] / rates["a"])
    ratios = result.audit.without_stand_ins["ratio, group"]
    assert ratios["with"] < 0.5 and ratios["without"] > 0.85
    assert result.audit.by_cutoff["group"].is_monotonic_increasing
    assert "district can stand in for group" in repr(result)


def test_a_protected_column_that_the_model_reads_is_never_advised_on():
    table = biased().assign(group=lambda each: 1 * (each["group"] == "a"))
    model = gw.compare(
        table, "hired", learners=["linear"], protected="group", favourable=True, use_protected=True
    ).recommended
    assert "group" in model.columns_
    assert gw.recourse(model, table[~model.predict(table)].iloc[0], True, changeable=["group", "skill"]).free == [
        "skill"
    ]
    assert gw.audit(table, "group", True, decisions=model).table.loc[("group", "0"), "four_fifths"] == "not met"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protected": "grup"}, "Did you mean 'group'"),
        ({"protected": "skill"}, "Name a band"),
        ({"protected": "group=c"}, "no level 'c'"),
        ({"favourable": "maybe"}, "no outcome 'maybe'"),
        ({"reference": "c"}, "not one of the groups"),
    ],
)
def test_bad_audits_are_named(options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.audit(biased(200), **{"protected": "group", "favourable": True, "decisions": "hired"} | options)


def test_first_names_stand_in_for_race(real_data):
    table = gw.read(real_data / "more/resume_callbacks.csv")
    result = gw.audit(table, "race", "yes", target="received_callback", learners=["linear"], group=False)
    assert result.stand_ins == {"race": ["firstname"]} and "almost nobody" in result.notes[0]
    assert result.without_stand_ins["ratio, race"].diff().iloc[1] > 0.15


@pytest.mark.parametrize("favourable", [True, 1, "true"])
def test_decisions_and_outcomes_may_spell_the_favourable_one_differently(favourable):
    is_hired, did_well = np.arange(120) % 3 == 0, np.arange(120) % 4 < 2
    table = pd.DataFrame({"group": ["a", "b"] * 60, "hired": is_hired, "did_well": did_well.astype(int)})
    found = gw.audit(table, "group", favourable, decisions="hired", target="did_well").table
    assert found["rate"].tolist() == pytest.approx([1 / 3, 1 / 3])
    assert found["observed"].tolist() == pytest.approx([0.5, 0.5])


def test_a_favourable_outcome_that_only_the_target_uses_is_refused():
    table = past(a=(50, 100), b=(20, 100)).assign(did_well=["good", "bad"] * 100)
    with pytest.raises(gw.GlasswoodError, match="'hired' has no outcome 'good'"):
        gw.audit(table, "group", "good", decisions="hired", target="did_well")


def test_decisions_that_are_all_alike_count_however_they_are_spelt():
    assert audited(past(a=(40, 40), b=(40, 40)).assign(hired="Yes"))["rate"].tolist() == [1, 1]
