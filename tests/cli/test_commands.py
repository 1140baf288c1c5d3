"""The command line, in processes of its own."""

import io
import json
import signal
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glasswood as gw
from glasswood.learners.table import LEARNERS

COMMAND = [sys.executable, "-m", "glasswood"]


def run(folder, *arguments, status=0):
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    gw.demo_loans(1000).to_csv(folder / "loans.csv", index=False)
    done = run(folder, "compare", "loans.csv", "--target", "repaid", "--learners", "linear,c45", "--out", "out")
    (folder / "printed.txt").write_text(done.stdout, "utf-8")
    return folder


def test_compare_prints_the_model_that_it_saves(folder):
    assert sorted(path.name for path in (folder / "out").iterdir()) == ["comparison.csv", "model.gw", "report.html"]
    shown = run(folder, "show", "out/model.gw").stdout
    assert "debt_ratio" in shown and shown in (folder / "printed.txt").read_text("utf-8")
    assert {"baseline", "linear", "c45"} <= set(pd.read_csv(folder / "out/comparison.csv")["learner"])


def test_predict_keeps_rows_and_agrees_with_python(folder):
    scored = pd.read_csv(io.StringIO(run(folder, "predict", "out/model.gw", "loans.csv").stdout))
    table, model = pd.read_csv(folder / "loans.csv"), gw.load(folder / "out/model.gw")
    pd.testing.assert_frame_equal(scored[table.columns], table)
    assert scored["prediction"].tolist() == model.predict(table).tolist()
    assert_allclose(scored["probability_yes"], model.predict_proba(table)[:, 1])


def test_predict_reads_a_file_in_capitals_as_the_clean_one(folder):
    table = gw.demo_loans(20)
    shouted = table.assign(account=table["account"].str.upper()).rename(columns=str.upper)
    shouted.to_csv(folder / "capitals.csv", index=False)
    model = gw.learner("linear").fit(table[["debt_ratio", "account"]], table["repaid"])
    gw.save(model, folder / "small.gw")
    done = run(folder, "predict", "small.gw", "capitals.csv")
    scored = pd.read_csv(io.StringIO(done.stdout))
    assert list(scored)[: table.shape[1]] == list(shouted)
    assert_allclose(scored["probability_yes"], model.predict_proba(table)[:, 1])
    assert "'DEBT_RATIO'" in done.stderr and "'CURRENT' as 'current'" in done.stderr


def test_predict_writes_no_formula(folder):
    gw.demo_loans(2).assign(loan_id=["=1+1", "-3"]).to_csv(folder / "formulas.csv", index=False)
    lines = run(folder, "predict", "out/model.gw", "formulas.csv").stdout.splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == ["'=1+1", "-3"]


def test_json(folder):
    def parsed(*arguments):
        return json.loads(run(folder, *arguments, "--json").stdout, parse_constant=pytest.fail)

    result = parsed("compare", "loans.csv", "--target", "repaid", "--learners", "cart", "--cost", "no:yes=3")
    assert result["metric"] == "cost" and result["model"]["decision"]["costs"] == [[0, 3], [1, 0]]
    assert parsed("show", "out/model.gw")["target"] == "repaid"
    assert len(parsed("predict", "out/model.gw", "loans.csv")) == 1000
    assert [row["key"] for row in parsed("learners")] == list(LEARNERS)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("compare absent.csv --target repaid", "absent.csv"),
        ("compare loans.csv --target repayed", "Did you mean 'repaid'"),
        ("compare loans.csv --target repaid --out loans.csv", "not a writable folder"),
        ("predict loans.csv loans.csv", "not a Glasswood model"),
        ("predict out/model.gw out/comparison.csv", "no column"),
        ("predict out/model.gw loans.csv --out loans.csv", "own input"),
    ],
)
def test_bad_input_gets_a_message(folder, arguments, words):
    assert words in run(folder, *arguments.split(), status=1).stderr


def test_help_loads_no_heavy_library():
    imported = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True).stderr
    assert b"typer" in imported and b"numpy" not in imported


def test_demo_runs_the_whole_job(tmp_path):
    done = run(tmp_path, "demo")
    assert "synthetic" in done.stderr and "Use " in done.stdout and "has no score" not in done.stdout
    assert gw.load(tmp_path / "glasswood-demo/model.gw").size_ <= 60


def test_ctrl_c_stops_and_leaves_no_result(tmp_path):
    with subprocess.Popen([*COMMAND, "demo"], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert "synthetic" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("Stopped.\n")
    assert process.returncode == 130
    assert not (tmp_path / "glasswood-demo/model.gw").exists()


def test_answering_for_a_decision(folder):
    scored = pd.read_csv(io.StringIO(run(folder, "predict", "out/model.gw", "loans.csv", "--reasons", "2").stdout))
    row = str(1 + (scored["prediction"] == "no").argmax())
    assert scored.columns[-2:].tolist() == ["reason_1", "reason_2"]
    asked = ["explain", "out/model.gw", "loans.csv", "--row", row, "--want", "yes"]
    assert (
        "not a claim about what causes"
        in run(folder, *asked, "--range", "income=..50000", "--save-limits", "kept.gw").stdout
    )
    advice = json.loads(run(folder, *asked, "--fixed", "debt_ratio,amount", "--json").stdout)["advice"]
    assert advice["status"] == "optimal" and "debt_ratio" not in advice["free"]
    assert gw.load(folder / "kept.gw").limits.ranges == {"income": (None, "50000")}
    assert 'FROM "cases"' in run(folder, "export", "out/model.gw", "--to", "sql").stdout
    assert run(folder, "importance", "out/model.gw", "loans.csv").stdout.splitlines()[1].startswith("debt_ratio")
    audit = run(
        folder, "audit", "loans.csv", "--protected", "age>=40", "--favourable", "yes", "--model", "out/model.gw"
    )
    assert "reference" in audit.stdout
