"""How a model was made, its cut-offs, and its lines across folds."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import glasswood as gw
from glasswood.data.history import History, with_history
from glasswood.experiment.provenance import table_hash

LOANS = gw.demo_loans(500)


def shell(folder, line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stderr
    return done.stdout


def saved(model, path):
    return gw.save(model, path).read_bytes()


def test_the_command_repeats_the_model_and_its_codes_are_kept(tmp_path):
    coded = LOANS.assign(age=LOANS["age"].mask(LOANS.index % 5 == 0, 999))
    coded.to_csv(tmp_path / "it's $HOME.csv", index=False)
    file = '"it\'s \\$HOME.csv"'
    options = "--formula 'repaid ~ age + debt_ratio' --method linear --folds 3 --no-group --as-number 999=blank"
    shell(tmp_path, f"glasswood train {file} {options} --rule 'no if debt_ratio > 0.9' --jobs 1 --out a.gw")
    command = json.loads(shell(tmp_path, "glasswood show a.gw --record --json"))["command"]
    shell(tmp_path, f"{command} --out b.gw")
    assert (tmp_path / "a.gw").read_bytes() == (tmp_path / "b.gw").read_bytes()

    model = gw.load(tmp_path / "a.gw")
    assert str(tmp_path) not in str(model.record)
    undone = coded.copy()
    undone = with_history(undone, History(as_number={"999": 999}))
    assert not np.allclose(model.predict_proba(undone), model.predict_proba(coded))
    for flag, rows in (("", coded.replace({"age": {999: np.nan}})), ("--as-number 999=999", undone)):
        scored = pd.read_csv(io.StringIO(shell(tmp_path, f"glasswood predict a.gw {file} {flag}")))
        assert scored["probability_yes"].to_numpy() == pytest.approx(model.predict_proba(rows)[:, 1])


def test_the_python_call_repeats_the_model(tmp_path):
    data, weights = LOANS.assign(same=1, secret="x"), np.arange(len(LOANS)) % 3 + 1
    learners = {"mine": gw.CARTClassifier(min_leaf=np.int64(7)), "plain": "linear"}
    options = {"folds": 3, "seed": 4, "n_jobs": 1, "weights": weights, "exclude": pd.Index(["secret"]).tolist()}
    result = gw.compare(data, "repaid", learners=learners, cost={("no", "yes"): 3}, **options)
    trained = gw.train("repaid", data, "cart", grid={}, max_depth=2, **options)
    for model in (result.recommended, result.model("mine"), trained.model_):
        again = eval(model.record.command, {"gw": gw, "data": data, "weights": weights})
        assert saved(model, tmp_path / "a.gw") == saved(again, tmp_path / "b.gw")
        assert model.record.left_out.items() >= {"same": "the same in every row", "secret": "excluded"}.items()
    assert result.to_dict()["record"]["data_hash"] in result.report(tmp_path / "page.html").read_text()


def test_the_hash_follows_values_and_not_their_storage():
    table = pd.DataFrame({"n": [1, 2, 3], "word": ["a", None, "b"]})
    assert table_hash(table) == table_hash(table.astype({"n": "Float64", "word": "category"}).set_axis([7, 8, 9]))
    others = table[::-1], table.replace({"b": "c"}), table.replace({3: 4}), table.rename(columns={"n": "m"})
    assert len({table_hash(each) for each in (table, *others)}) == 5


def test_the_cutoff_table_counts_the_held_out_answers():
    result = gw.train("repaid", LOANS, "linear", cost={("no", "yes"): 4}, folds=3, n_jobs=1)
    answers, found = result.predictions(), result.separation
    chances, is_yes = answers["probability_yes"], answers["actual"] == "yes"
    by_fold = chances.groupby(answers["fold"])
    places = (by_fold.rank() - 0.5) / by_fold.transform("size")
    assert found.ks == pytest.approx(ks_2samp(places[is_yes], places[~is_yes]).statistic)
    assert found.gini == pytest.approx(2 * result.scores.loc["model", "auc"] - 1)
    for cutoff, row in found.cutoffs.iterrows():
        wrong, missed = ((chances >= cutoff) & ~is_yes).sum(), ((chances < cutoff) & is_yes).sum()
        expected = (chances >= cutoff).mean(), wrong, missed, (4 * wrong + missed) / len(LOANS)
        assert tuple(row[["selected", "false_positives", "false_negatives", "cost"]]) == pytest.approx(expected)
    assert found.cutoffs.query("in_use")["cost"].to_dict() == {0.8: pytest.approx(result.scores.loc["model", "cost"])}


def test_a_real_test_comes_up_in_every_fold_and_noise_does_not():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 12)), columns=list("abcdefghijkl"))
    table["y"] = (table["a"] > 0) ^ (random.random(400) < 0.15)
    found = gw.train("y", table, "cart", grid={}, pruning="minimum_error", max_depth=3, n_jobs=1).stability
    assert found.iloc[0].tolist() == ["a", "first test", 10, 1, 1] and found["share"].min() < 0.7


def test_rules_are_checked_and_reach_every_model():
    with pytest.raises(gw.GlasswoodError, match="agee"):
        gw.compare(LOANS, "repaid", learners=["cart"], rules=["no if agee < 25"])
    scale = {"base_score": 0, "base_odds": 2, "points_to_double": 20, "positive": "no"}
    result = gw.compare(LOANS, "repaid", learners=["scorecard"], rules="no if age < 25", folds=2, n_jobs=1, **scale)
    young = LOANS[LOANS["age"] < 25]
    assert any(f"decide {len(young)} training rows" in finding.text for finding in result.findings)
    assert {*result.recommended.predict(young), *result.model("baseline").predict(young)} == {"no"}
    assert result.model("scorecard").record.learner_settings.items() >= {"base_score": "0", "positive": "'no'"}.items()
