"""`stream`, its checkpoints, and `predict` on long tables."""

import json
import signal
import subprocess
import sys
import time
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from glasswood.data.files.chunks import Chunks
from glasswood.errors import GlasswoodError
from glasswood.learners.hoeffding import state as places
from glasswood.learners.hoeffding.checkpoint import load_checkpoint, save_checkpoint
from glasswood.report.stream import text as words
from glasswood.report.stream.page import stream_page
from glasswood.streams.run import Progress, StreamRun

COMMAND = [sys.executable, "-m", "glasswood"]
# The command with small chunks and a pause after each checkpoint, so that a signal comes in mid-run.
SLOW = """
import functools, time
from glasswood import cli
from glasswood.data.files import chunks
from glasswood.streams import run as streaming
chunks.Chunks = functools.partial(chunks.Chunks, n_bytes=20_000)
save = streaming.save_checkpoint
streaming.save_checkpoint = lambda *given: (save(*given), time.sleep(0.05))
cli.main()
"""


def drifting(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    x, z, is_late = rng.normal(size=n_rows).round(2), rng.integers(9, size=n_rows), np.arange(n_rows) > 0.8 * n_rows
    town = np.where(is_late & (z == 0), "<b>new", rng.choice(["north", "south"], n_rows))
    y = np.where(is_late & (z == 1), 2, (x + (town == "north") + rng.normal(0, 0.3, n_rows) > 0.5) ^ is_late)
    table = pd.DataFrame({"case_id": np.arange(n_rows), "x": x, "z": z, "town": town, "y": pd.array(y, "Int64")})
    table.loc[1000::5000, ["x", "y"]] = None
    return table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    drifting(60_000).to_csv(folder / "rows.csv", index=False)
    drifting(60_000).to_parquet(folder / "rows.parquet")
    return folder


def start(path, checkpoint, n_bytes=100_000, resume=None, **settings):
    learner = gw.learner("online_bagging" if "n_trees" in settings else "hoeffding", **settings)
    return StreamRun(Chunks(path, kinds={}, n_bytes=n_bytes), "y", learner, checkpoint, resume=resume)


def halfway(run):
    return run.progress.account.n_rows < 30_000


def saved(model, tmp_path):
    return gw.save(model, tmp_path / "model.gw").read_bytes()


@pytest.mark.parametrize("settings", [{}, {"adaptive": True, "leaves": "perceptron"}, {"n_trees": 3, "adaptive": True}])
def test_chunks_formats_and_stops_change_nothing(folder, tmp_path, settings):
    whole = start(folder / "rows.csv", tmp_path / "a", 1 << 24, **settings).to_the_end()
    assert not start(folder / "rows.parquet", tmp_path / "b", **settings).to_the_end(halfway).is_finished
    resumed = start(folder / "rows.parquet", tmp_path / "b", 77_000, **settings).to_the_end()
    assert 30_000 <= resumed.n_resumed < 50_000 and saved(resumed.model, tmp_path) == saved(whole.model, tmp_path)
    rows = drifting(60_000).dropna(subset="y")
    learner = gw.learner(whole.model.learner, **settings)
    assert resumed.account == whole.account == gw.prequential(learner, rows[["x", "z", "town"]], rows["y"])
    assert resumed.n_without_target == whole.n_without_target == 12
    assert whole.left_out == {"case_id": "an identifier"} and whole.model.target.classes == (0, 1, 2)
    assert any(48_000 < row < 49_000 for row in whole.account.drifts)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_killed_and_resumed_it_ends_with_the_same_bytes(folder, tmp_path, stop):
    arguments = ["stream", str(folder / "rows.csv"), "--target", "y", "--adaptive", "--json", "--out"]
    command = [sys.executable, "-c", SLOW, *arguments, tmp_path / "broken", "--checkpoint-every", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not (tmp_path / "broken/checkpoint.gwc").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        time.sleep(0.2)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert (tmp_path / "broken/model.gw").exists() == (stop == signal.SIGINT)
    resumed, whole = (CliRunner().invoke(app, [*arguments, str(tmp_path / name)]) for name in ("broken", "whole"))
    assert 0 < json.loads(resumed.stdout)["n_resumed"] < json.loads(whole.stdout)["n_rows"]
    assert (tmp_path / "broken/model.gw").read_bytes() == (tmp_path / "whole/model.gw").read_bytes()


def test_a_checkpoint_of_other_rows_or_settings_is_refused_and_kept(folder, tmp_path):
    start(folder / "rows.csv", checkpoint := tmp_path / "c").to_the_end(halfway)
    before, edited = checkpoint.read_bytes(), drifting(60_000)
    edited.loc[25_000, "x"] += 1
    others = {
        "another file": edited,
        "does not begin": drifting(60_000)[:999],
        "other columns": edited.assign(w=edited.x),
    }
    for message, table in others.items():
        table.to_parquet(tmp_path / "other.parquet")
        with pytest.raises(GlasswoodError, match=message):
            start(tmp_path / "other.parquet", checkpoint).to_the_end()
    with pytest.raises(GlasswoodError, match="adaptive was False, and is now True"):
        start(folder / "rows.csv", checkpoint, adaptive=True)
    with pytest.raises(GlasswoodError, match="add --resume"):
        start("-", checkpoint)
    assert checkpoint.read_bytes() == before
    assert start(folder / "rows.csv", checkpoint, resume=False, adaptive=True).n_resumed == 0


def test_standard_input_goes_on_with_the_rows_that_follow(folder, tmp_path, monkeypatch):
    table = drifting(60_000)
    for resume, part in ((None, table[:30_000]), (True, table[30_000:])):
        part.to_csv(tmp_path / "part.csv", index=False)
        with (tmp_path / "part.csv").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            piped = start("-", tmp_path / "c", resume=resume).to_the_end()
    whole = start(folder / "rows.csv", tmp_path / "d").to_the_end()
    assert saved(piped.model, tmp_path) == saved(whole.model, tmp_path) and piped.n_without_target == 12


def test_a_damaged_checkpoint_never_reaches_a_kernel(folder, tmp_path):
    start(folder / "rows.csv", good := tmp_path / "good", adaptive=True).to_the_end()
    for name, place, value in [
        ("links", (0, places.LEFT), 10**6),
        ("links", (0, places.RIGHT), 0),
        ("links", (0, places.COLUMN), 3),
        ("links", (0, places.BLANK_SIDE), 2),
        ("links", (0, places.PROBE_COLUMN), -2),
        ("links", (0, places.ALTERNATE), 10**6),
        ("tallies", places.FREE_NODE, 0),
        ("tallies", places.N_NODES, 10**6),
        ("tallies", places.STRIDE, 1),
        ("layout", (1, places.OFFSET), 999),
        ("windows", (0, 2), 48),
        ("sample", (0, -1), 3),
        ("overall", (slice(None), places.LOW), -1),
    ]:
        stream, progress = load_checkpoint(good, Progress)
        getattr(stream.state, name)[place] = value
        save_checkpoint(tmp_path / "bad", stream, progress)
        with pytest.raises(GlasswoodError, match="damaged"):
            load_checkpoint(tmp_path / "bad", Progress)
    (tmp_path / "bad").write_bytes(good.read_bytes()[:-99])
    with pytest.raises(GlasswoodError, match="damaged"):
        load_checkpoint(tmp_path / "bad", Progress)
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(good).namelist()} == {"json", "npy"}


def test_the_page_outlines_a_large_tree(folder, tmp_path):
    result = start(folder / "rows.csv", tmp_path / "c", grace=20, tie=0.5, delta=0.1).to_the_end()
    outline, remark = words.shown(result)
    assert result.n_leaves > 50 and outline.form.n_leaves == words.MOST_SHOWN_LEAVES and "outline" in remark
    outline.form.check(outline.schema, 3)
    result.left_out["<i>"] = "excluded"
    page = stream_page(result)
    assert "<svg" in page and "&lt;i&gt;" in page and "<b>new" not in page and "same as last row" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--target x", "holds amounts"),
        ("--target why", "'why'"),
        ("--target y --exclude x,z,town", "No column is left"),
    ],
)
def test_refusals_write_nothing(folder, tmp_path, arguments, message):
    done = CliRunner().invoke(app, ["stream", str(folder / "rows.csv"), *arguments.split(), "--out", f"{tmp_path}/o"])
    assert isinstance(done.exception, GlasswoodError) and message in str(done.exception)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def scoring(folder):
    rows = drifting(3000).dropna(subset="y")[:2000]
    gw.save(gw.learner("linear").fit(rows[["x", "z", "town"]], rows["y"].astype(int)), folder / "linear.gw")
    table = drifting(20_500).assign(prediction="old")
    table.loc[[5, 20_400], "town"] = "east, far"
    table.to_csv(folder / "new.csv", index=False)
    return ["predict", str(folder / "linear.gw"), str(folder / "new.csv")]


@pytest.mark.parametrize("more", ["", "--reasons 2 --text-columns", "--json", "--top 40"])
def test_predict_gives_the_same_bytes_and_notes_in_chunks(scoring, monkeypatch, more):
    results = []
    for sizes in ({"n_first": 10**6}, {"n_first": 500, "n_bytes": 90_000}):
        monkeypatch.setattr("glasswood.models.scoring.Chunks", partial(Chunks, **sizes))
        done = CliRunner().invoke(app, [*scoring, *more.split()], catch_exceptions=False)
        results.append((done.stdout_bytes, done.stderr))
    assert results[0] == results[1] and results[1][1].count("not seen in training") == 1
    assert more != "--json" or len(json.loads(results[1][0])) == 20_500


def test_predict_reads_standard_input(scoring, folder):
    piped = subprocess.run([*COMMAND, *scoring[:2], "-"], input=(folder / "new.csv").read_bytes(), capture_output=True)
    assert piped.stdout == CliRunner().invoke(app, scoring).stdout_bytes


def test_a_late_error_leaves_the_earlier_output(scoring, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("glasswood.models.scoring.Chunks", partial(Chunks, n_bytes=20_000))
    (tmp_path / "bad.csv").write_text((folder / "rows.csv").read_text() + "7,oops,1,north,1\n")
    (tmp_path / "out.csv").write_text("prediction\nearlier")
    done = CliRunner().invoke(app, [*scoring[:2], str(tmp_path / "bad.csv"), "--out", str(tmp_path / "out.csv")])
    assert "'oops' in row 60,002" in str(done.exception) and (tmp_path / "out.csv").read_text() == "prediction\nearlier"
    assert len(list(tmp_path.iterdir())) == 2
