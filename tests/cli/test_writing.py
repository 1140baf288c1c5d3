"""Every command that writes: it spares its input, and a failure leaves the earlier outputs as they were."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import glasswood as gw
from glasswood.cli import app
from glasswood.output import together, write_atomically

COMMANDS = typer.main.get_command(app)
JOBS = {
    "demo": "--out out",
    "explore": "{table} --methods pca --k 2 --out out",
    "compare": "{table} --target y --learners baseline,lda --folds 2 --jobs 1 --out out",
    "train": "{table} --target y --method lda --no-tune --folds 2 --jobs 1 --out out/new.gw",
    "stream": "{table} --target y --restart --out out",
    "predict": "{model} {table} --out out/scored.csv",
    "evaluate": "{model} {table} --out out/page.html",
    "explain": "{model} {table} --save-limits out/new.gw",
    "rules": "{model} --clear --data {table} --out out/new.gw",
    "refit": "{model} {table} --keep-points --folds 2 --jobs 1 --out out/new.gw",
    "export": "{model} --to sql --out out/model.sql",
    "map": "{table} --exclude y --jobs 1 --out out",
    "scales": "{table} --scale all=a,b,c,d --out out/scores.csv",
    "network": "{table} --items a,b,c,d --bootstraps 0 --out out",
}
PATHS_THAT_ARE_READ = {"file", "model", "data", "domains", "card", "test"}
WRITERS = [
    command.__name__
    for command in (each.callback for each in app.registered_commands)
    if {name for name, hint in command.__annotations__.items() if "pathlib" in str(hint)} - PATHS_THAT_ARE_READ
]
GLASSWOOD = [sys.executable, "-m", "glasswood"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    trait = random.normal(size=(80, 1))
    table = pd.DataFrame((3 + trait + random.normal(size=(80, 4))).round().clip(1, 5), columns=[*"abcd"])
    table["y"] = np.where(trait[:, 0] > 0, "yes", "no")
    table.to_csv("table.csv", index=False)
    gw.save(gw.learner("linear").fit(table[[*"abcd"]], table["y"]), "model.gw")
    compare = gw.compare
    monkeypatch.setattr(gw, "compare", lambda *given, **more: compare(*given, **{"learners": ["lda"], **more}))


def run(name, table="table.csv", model="model.gw", more=()):
    words = JOBS[name].format(table=table, model=model).split()
    return COMMANDS.main([name, *words, *more], standalone_mode=False)


def contents(pattern="[!.]*"):
    """With the inode, since a second run may write the same bytes."""
    return {path: (path.read_bytes(), path.stat().st_ino) for path in Path("out").glob(pattern)}


def test_every_command_that_writes_has_a_job():
    assert sorted(WRITERS) == sorted(JOBS)


@pytest.mark.parametrize("name", WRITERS)
def test_a_failure_leaves_the_earlier_run_whole(name, monkeypatch):
    run(name)
    # These two are written on their own, ahead of the results.
    apart = {Path("out/checkpoint.gwc"), Path("out/synthetic_loans.csv")}
    before = {path: own for path, own in contents().items() if path not in apart}

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with monkeypatch.context() as patch, pytest.raises(gw.GlasswoodError, match="Cannot write"):
        patch.setattr("glasswood.output._lock", lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (9, usual[1])))
        try:
            run(name)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert before.items() <= contents().items() and not contents(".*")

    def stop_at_the_last_file(_):
        assert before.items() <= contents().items()  # What a kill would leave.
        drafts = [draft.read_bytes() for draft in Path("out").glob(".*.part")]
        if len(drafts) == len(before):
            raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", stop_at_the_last_file)
    assert run(name) == 128 + signal.SIGINT
    assert before.items() <= contents().items() and not contents(".*")


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"demo"}))
def test_no_input_is_overwritten(name, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    run(name)
    Path("linked").symlink_to("out")
    for output in contents():
        for role, source in (("table", "table.csv"), ("model", "model.gw")):
            if f"{{{role}}}" not in JOBS[name]:
                continue
            output.write_bytes(Path(source).read_bytes())
            Path("link").unlink(missing_ok=True)
            Path("link").symlink_to(output)
            for spelling in [output, "link", f"linked/{output.name}"] + [f"~/{output}"] * (role == "table"):
                with pytest.raises(gw.GlasswoodError, match="own input"):
                    run(name, **{role: spelling})


def test_a_way_through_a_new_folder_does_not_reach_the_input():
    with pytest.raises(gw.GlasswoodError, match="own input"):
        run("predict", more=["--out", "new/../table.csv"])


def test_a_folder_keeps_no_table_of_an_earlier_run_but_keeps_the_users():
    run("explore", more=["--target", "y"])
    earlier = set(contents())
    run("explore")
    gone = earlier - set(contents())
    assert gone
    for path in gone:
        path.write_text("mine")
    run("explore")
    assert all(path.read_text() == "mine" for path in gone)


@pytest.mark.parametrize("name", ["train", "predict", "evaluate", "explain", "rules", "export"])
def test_no_file_of_another_kind_is_overwritten(name):
    flag = "--save-limits" if name == "explain" else "--out"
    mine = Path("table.csv").read_bytes()
    for path in ("mine.csv", "mine"):
        Path(path).write_bytes(mine)
    Path("link" + Path(JOBS[name].split()[-1]).suffix).symlink_to("mine.csv")
    for path in ("mine.csv", "mine", *map(str, Path().glob("link*"))):
        with pytest.raises(gw.GlasswoodError, match="there already"):
            run(name, more=[flag, path])
        assert Path(path).read_bytes() == mine


@pytest.mark.parametrize(
    "words",
    [
        "predict",
        "predict --json",
        "rules",
        "evaluate",
        *(f"export --to {to}" for to in ("sql", "python", "javascript", "pmml", "xlsx", "csv")),
    ],
)
def test_a_command_replaces_its_own_file_under_any_name(words):
    name, *more = words.split()
    table = pd.read_csv("table.csv")
    gw.save(gw.learner("scorecard").fit(table[[*"abcd"]], table["y"]), "card.gw")
    inodes = set()
    for _ in range(2):
        run(name, model="card.gw", more=[*more, "--out", "result.txt"])
        inodes.add(Path("result.txt").stat().st_ino)
    assert len(inodes) == 2


def test_an_exported_table_does_not_replace_the_user_s():
    table = pd.read_csv("table.csv")
    gw.save(gw.learner("scorecard").fit(table[[*"abcd"]], table["y"]), "card.gw")
    table.to_excel("table.xlsx")
    for to in ("csv", "xlsx"):
        with pytest.raises(gw.GlasswoodError, match="there already"):
            run("export", model="card.gw", more=["--to", to, "--out", f"table.{to}"])


def test_links_and_pipes_are_written_through():
    run("predict")
    expected = Path("out/scored.csv").read_bytes()
    Path("out/old.csv").write_text('"two\nlines",prediction\n1,old\n')
    for name in ("old.csv", "new.csv"):
        Path(name).symlink_to(f"out/{name}")
        run("predict", more=["--out", name])
        assert Path(name).is_symlink() and Path("out", name).read_bytes() == expected

    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        run("predict", more=["--out", "pipe"])
        assert pipe.read() == expected and Path("pipe").is_fifo()

    Path("loop").symlink_to("loop")
    with pytest.raises(gw.GlasswoodError, match="Cannot write"):
        run("predict", more=["--out", "loop"])


def test_a_file_that_the_shell_has_opened_is_added_to():
    with Path("log").open("ab", buffering=0) as log:
        log.write(b"earlier\n")
        Path("descriptor").symlink_to(f"/proc/self/fd/{log.fileno()}")
        run("predict", more=["--out", "descriptor"])
    assert Path("log").read_text().startswith("earlier\na,b,c,d")


def test_a_private_file_stays_private():
    write_atomically("private", b"old").chmod(0o600)
    assert write_atomically("private", b"new").stat().st_mode & 0o777 == 0o600


def test_a_draft_in_use_is_spared():
    with together():
        write_atomically("one", b"1")
        write_atomically("two", b"2")
    assert Path("one").read_bytes() + Path("two").read_bytes() == b"12"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_program_leaves_no_lasting_draft(stop):
    run("predict")
    before, (header, rows) = contents(), Path("table.csv").read_bytes().split(b"\n", 1)
    command = [*GLASSWOOD, "predict", "model.gw", "-", "--out", "out/scored.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(header + b"\n")
        while not any(draft.stat().st_size for draft in Path("out").glob(".*.part")):
            process.stdin.write(rows * 20)
            time.sleep(0.02)
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert contents() == before and len(contents(".*")) == (stop == signal.SIGKILL)
    run("export")
    assert not contents(".*")


@pytest.mark.parametrize("words", ["show model.gw", "predict model.gw table.csv"])
def test_a_closed_pipe_ends_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*GLASSWOOD, *words.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
