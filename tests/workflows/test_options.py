"""The shared options reach every job that declares them, from Python and from the command line."""

import inspect
import json

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app

LOANS = gw.demo_loans(400)
QUICK = {"folds": 2, "n_jobs": 1}


def test_train_takes_what_compare_does():
    keywords = [set(inspect.signature(each).parameters) for each in (gw.compare, gw.train)]
    assert keywords[0] - keywords[1] == {"learners", "target"}  # They are its method and its formula.
    commands = get_command(app).commands
    flags = [{flag for each in commands[name].params for flag in each.opts} for name in ("compare", "train")]
    assert flags[0] - flags[1] == {"--learners"}


def test_shared_keywords_show_in_the_help_and_unknown_ones_are_refused():
    assert inspect.signature(gw.validity).parameters["repeats"].default == 1
    assert "group: A column whose rows stay in one fold" in gw.map.__doc__
    with pytest.raises(TypeError, match="weights"):
        gw.validity(LOANS, "repaid", weights="age")


def test_train_audits_as_compare_does(tmp_path):
    fairness = {"protected": "age>=40", "favourable": "yes"}
    trained = gw.train("repaid", LOANS, "lda", **fairness, **QUICK)
    compared = gw.compare(LOANS, "repaid", learners=["lda"], **fairness, **QUICK)
    assert trained.audit.table.equals(compared.audit.table)
    assert "age" not in trained.columns_ and repr(trained.audit) in repr(trained)

    LOANS.to_csv(tmp_path / "t.csv", index=False)
    flags = "--target repaid --method lda --protected age>=40 --favourable yes --folds 2 --jobs 1 --json"
    printed = CliRunner().invoke(app, ["train", str(tmp_path / "t.csv"), *flags.split()]).stdout
    assert json.loads(printed)["audit"]["table"] == trained.audit.to_dict()["table"]


@pytest.mark.parametrize("method", ["cart", "m5"])
def test_train_keeps_to_a_size_whether_or_not_the_learner_has_that_setting(method):
    table = LOANS.assign(y=LOANS["age"] * LOANS["debt_ratio"])
    free, limited = (gw.train("y", table, method, max_size=size, tune=False, **QUICK) for size in (None, 12))
    assert limited.size_ <= 12 < free.size_
    assert limited.scores.loc["model", "size"] <= 12


@pytest.mark.parametrize(("method", "cause"), [("lda", "cannot shrink"), ("knn", "black box")])
def test_a_size_that_cannot_be_kept_is_refused(method, cause):
    with pytest.raises(gw.GlasswoodError, match=cause):
        gw.train("repaid", LOANS, method, max_size=2, tune=False, **QUICK)


def test_every_job_names_a_column_that_gives_the_target_away():
    table = LOANS.assign(closed=LOANS["repaid"] == "yes")
    for notes in (gw.validity(table, "repaid", **QUICK).notes, gw.map(table, "repaid", learners=["lda"]).notes):
        assert any("closed may give repaid away" in note for note in notes)
