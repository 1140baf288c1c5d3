"""The manual: its examples run, its links lead somewhere, and its reference is that of the code."""

import re
import runpy
import shlex
import shutil
import sys
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

import glasswood as gw
from docs import examples
from glasswood.cli import app
from glasswood.experiment.resampling import by_folds
from glasswood.learners.table import LEARNERS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NOT_RUN = ("make ", "source ", "pip install ", "export ", "dask ", "python benchmarks/")


def examples_in(page):
    """In order, each Python block and each command."""
    for language, text in FENCE.findall(page.read_text("utf-8")):
        if language == "python":
            yield language, text
        elif language == "console":
            lines = [line.removeprefix("$ ") for line in text.replace("\\\n", "").splitlines()]
            yield from ((language, line) for line in lines if not line.startswith(NOT_RUN))


def links_in(page):
    """The file and anchor of each link within the repository."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCE.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def frames():
    return examples.tables()


@pytest.fixture(scope="module")
def files(frames, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    examples.write_files(folder, frames)
    return folder


@pytest.fixture
def less_work(monkeypatch):
    """Few default learners, folds and resamples, since these tests ask only whether an example runs."""
    for key, entry in LEARNERS.items():
        monkeypatch.setitem(LEARNERS, key, replace(entry, is_default=key in ("linear", "scorecard")))
    for name in ("compare", "train", "validity"):
        module = import_module(f"glasswood.workflows.{name}")
        monkeypatch.setattr(module, "by_folds", lambda rows, folds, *rest: by_folds(rows, min(folds, 2), *rest))
    monkeypatch.setattr("glasswood.exploring.map.build.LEARNERS", ("linear",))
    monkeypatch.setattr("glasswood.exploring.network.measures.default_bootstraps", lambda n_items: 20)


def run_command(line, monkeypatch):
    feeder, _, command = line.rpartition(" | ")
    program, *arguments = shlex.split(command, comments=True)
    assert program == "glasswood", line
    with ExitStack() as stack:
        if feeder:
            monkeypatch.setattr(sys, "stdin", stack.enter_context(open(feeder.split()[-1])))
        assert not app(arguments, standalone_mode=False), line


def own_cluster(stack):
    """Stands in for the cluster that an example starts with `dask` commands."""
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=1, processes=False, scheduler_kwargs={"dashboard": False}, **local)
    return stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples_in(page))], ids=lambda page: page.name)
def test_examples_run(page, frames, files, less_work, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    names = examples.variables(frames)
    with ExitStack() as stack:
        for language, text in examples_in(page):
            if "scheduler" in text:
                names["client"] = names.get("client") or own_cluster(stack)
                text = re.sub(r"tcp://[\w.:]+", names["client"].scheduler.address, text)
            if language == "python":
                exec(compile(text, page.name, "exec"), names)
            else:
                run_command(text, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in links_in(page):
        assert path.exists(), path
        assert not anchor or anchor in anchors_in(path), f"{path.name}#{anchor}"


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links_in(PAGES[0])}


def test_the_page_of_learners_lists_every_one():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/learners.md").read_text("utf-8"), re.MULTILINE)
    listed = dict(re.findall(r"`(\w+)`(?:\]\(.*?\))?(†?)", " ".join(rows)))
    assert listed == {key: "" if entry.is_default else "†" for key, entry in LEARNERS.items()}


def test_the_changelog_starts_with_this_version():
    assert re.search(r"^## (.*)", PAGES[1].read_text("utf-8"), re.MULTILINE)[1] == gw.__version__


def test_the_reference_is_current():
    for name, text in runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "Run python tools/reference.py"
