"""A real scheduler and real worker processes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_info
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from glasswood.errors import GlasswoodError
from glasswood.experiment import crossvalidation
from glasswood.experiment import dask as cluster

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers cannot import this file.
LOANS = gw.demo_loans(300)
QUICK = {"learners": ["cart", "linear"], "folds": 4}


class Receipts(WorkerPlugin):
    """Keeps, on the worker, each block of bytes that is handed to it."""

    def setup(self, worker):
        worker.receipts, handle = [], worker.handlers["update_data"]

        def update_data(data, **options):
            worker.receipts += data.values()
            return handle(data=data, **options)

        worker.handlers["update_data"] = update_data


class Scripted(DummyClassifier):
    """Calls `act` in each fit."""

    def __init__(self, act=None):
        super().__init__()
        self.act = act

    def fit(self, X, y):
        self.act()
        return super().fit(X, y)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def bare_scheduler():
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options) as local:
        yield local.scheduler_address


def start_worker(address):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1", "--nthreads", "2"]
    options = ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--memory-limit", "0"]
    threads = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    return subprocess.Popen(command + options, env=os.environ | threads, stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def processes():
    started = []
    yield started
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def shared_client(processes):
    with bare_scheduler() as address, Client(address, set_as_default=False) as client:
        client.register_plugin(Receipts())
        processes += [start_worker(address) for _ in range(2)]
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.fixture
def client(shared_client):
    """Every test must leave it open, and the cluster empty."""
    shared_client.run(lambda dask_worker: dask_worker.receipts.clear())
    yield shared_client
    assert shared_client.status == "running"
    until(lambda: not shared_client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    until(lambda: not any(shared_client.run(lambda dask_worker: len(dask_worker.data)).values()))
    others = {shared_client.id, "fire-and-forget"}
    until(lambda: set(shared_client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.clients))) <= others)


def receipts(client):
    return list(client.run(lambda dask_worker: dask_worker.receipts).values())


def assert_same(spread, local):
    assert not spread.skipped
    assert_frame_equal(*(each.versions.drop(columns="fit_time") for each in (spread, local)), check_exact=True)
    for name, candidate in local.candidates.items():
        assert_array_equal(spread.candidates[name].tested.outputs, candidate.tested.outputs)
    assert spread.recommended.to_dict() == local.recommended.to_dict()
    assert spread.recommended.record == local.recommended.record


def test_compare_and_its_audit_equal_the_local_ones_from_one_table_a_worker(client, monkeypatch):
    side = np.where(np.random.default_rng(0).random(len(LOANS)) < 0.5, "Secret north", "Secret south")
    table = LOANS.assign(side=side, stand_in=(side == side[0]) * 1.0, note="Secret note")
    table = table.set_axis([f"Secret {row}" for row in range(len(table))])
    options = QUICK | {"protected": "side", "favourable": "yes", "exclude": "note"}
    local = gw.compare(table, "repaid", **options)
    with monkeypatch.context() as patch:
        patch.setattr(crossvalidation.Experiment, "run", None)  # No fold may be fitted here.
        spread = gw.compare(table, "repaid", scheduler=client, **options)
    assert_same(spread, local)
    assert_frame_equal(spread.audit.without_stand_ins, local.audit.without_stand_ins, check_exact=True)
    assert [len(each) for each in receipts(client)] == [1, 1]
    sent = receipts(client)[0][0]
    assert LOANS["age"].to_numpy(float).tobytes() in sent and b"Secret" not in sent
    assert spread.model("cart").to_dict() == local.model("cart").to_dict()


@pytest.mark.parametrize("resampling", [{"folds": 3}, {"bootstrap": 3}, {"split": True}])
def test_train_equals_the_local_one_from_one_table_a_worker(client, resampling):
    options = {"grid": {"min_leaf": [5, 20]}, **resampling}
    spread, local = (gw.train("repaid", LOANS, "cart", scheduler=each, **options) for each in (client, None))
    assert_frame_equal(*(each.table.drop(columns="fit_time") for each in (spread, local)), check_exact=True)
    assert_frame_equal(spread.predictions(), local.predictions(), check_exact=True)
    assert spread.model_.record == local.model_.record
    assert [len(each) for each in receipts(client)] == [1, 1]


@pytest.mark.parametrize("command", [["compare", "--learners", "cart"], ["train", "--method", "cart", "--no-tune"]])
def test_commands_take_an_address_and_leave_it_out_of_the_record(client, tmp_path, command):
    LOANS.to_csv(file := tmp_path / "loans.csv", index=False)
    words = [*command, str(file), "--target", "repaid", "--folds", "3", "--json"]
    spread, local = (
        json.loads(CliRunner().invoke(app, words + more, catch_exceptions=False).stdout)
        for more in (["--scheduler", client.scheduler.address], [])
    )
    assert (spread["record"], spread["model"]) == (local["record"], local["model"])
    assert [len(each) for each in receipts(client)] == [1, 1]


def test_fits_run_warm_on_one_thread_without_warnings_and_workers_are_restored(client):
    def check():
        from glasswood.experiment.crossvalidation import _warm_up

        assert _warm_up.cache_info().currsize == 2
        time.sleep(0.02)  # So that fits overlap.
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        warnings.warn("a library's remark", stacklevel=1)

    def state():
        return warnings.filters[0], [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]

    gw.compare(LOANS, "repaid", learners=["cart"], folds=2, scheduler=client)
    client.run(lambda: sys.modules["glasswood.experiment.crossvalidation"]._warm_up.cache_clear())
    client.run(warnings.filterwarnings, "error", "a library's remark")
    before = client.run(state)
    result = gw.compare(LOANS, "repaid", learners=["cart", Scripted(check)], folds=6, scheduler=client)
    assert not result.skipped and client.run(state) == before


def test_a_failing_learner_is_listed_as_it_is_locally(client):
    options = {"learners": [Scripted(lambda: 1 / 0)], "folds": 2}
    spread, local = (gw.compare(LOANS, "repaid", scheduler=each, **options) for each in (client, None))
    assert spread.skipped == local.skipped == {"Scripted": "it failed: division by zero"}


def test_estimators_that_cannot_travel_are_refused(client, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def act(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    lock = threading.Lock()
    for act, message in [
        (__import__("only_here").act, "No module named 'only_here'"),
        (lambda: lock, "cannot be sent"),
    ]:
        with pytest.raises(GlasswoodError, match=message):
            gw.compare(LOANS, "repaid", learners=[Scripted(act)], scheduler=client)


def test_workers_with_another_glasswood_or_none_are_refused_and_get_no_table(client, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(GlasswoodError, match=f"has Glasswood {gw.__version__}, and"):
        patch.setattr(cluster, "__version__", "99")
        gw.compare(LOANS, "repaid", scheduler=client, **QUICK)
    client.run(lambda: sys.modules.update(hidden=__import__("glasswood"), glasswood=None))
    try:
        with pytest.raises(GlasswoodError, match=r"cannot import Glasswood.*pip install"):
            gw.train("repaid", LOANS, "cart", scheduler=client)
    finally:
        client.run(lambda: sys.modules.update(glasswood=sys.modules.pop("hidden")))
    assert receipts(client) == [[], []]


def test_an_interrupt_cancels_the_remaining_fits(client, tmp_path):
    @contextmanager
    def interrupted(*_):
        yield lambda: signal.default_int_handler(signal.SIGINT, None)

    def count():
        (tmp_path / str(time.time_ns())).touch()

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("glasswood.experiment.run.progress_bar", interrupted)
        gw.compare(LOANS, "repaid", learners=[Scripted(count)], folds=20, scheduler=client)
    until(lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    assert 1 <= len(list(tmp_path.iterdir())) <= 4


def test_a_killed_worker_and_a_late_one_change_nothing(client, processes, tmp_path):
    doomed, survivor = (each.pid for each in processes)

    def act():
        Path(tmp_path, str(os.getpid())).touch()
        if os.getpid() == doomed:
            os.kill(doomed, signal.SIGKILL)
        if os.getpid() == survivor:  # It holds the run open until the late worker has fitted.
            until(lambda: {each.name for each in tmp_path.iterdir()} - {str(doomed), str(survivor)})

    def replace_the_dead():
        processes[0].wait()
        processes.append(start_worker(client.scheduler.address))

    threading.Thread(target=replace_the_dead, daemon=True).start()
    spread = gw.compare(LOANS, "repaid", learners=["cart", Scripted(act)], folds=6, scheduler=client)
    assert {int(each.name) for each in tmp_path.iterdir()} == {each.pid for each in processes}
    assert_same(spread, gw.compare(LOANS, "repaid", learners=["cart", Scripted(act)], folds=6))
    assert [len(each) for each in receipts(client)] == [1, 1]


def test_losing_every_worker_is_an_error(client, monkeypatch):
    """It ends the shared workers, so it comes after all that need them."""
    monkeypatch.setattr(cluster, "REJOIN_SECONDS", 0.3)
    fatal = Scripted(lambda: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(GlasswoodError, match="has lost all its workers"):
        gw.compare(LOANS, "repaid", learners=[fatal], scheduler=client)


def test_a_scheduler_without_workers_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with (
        bare_scheduler() as address,
        Client(address, set_as_default=False) as client,
        pytest.raises(GlasswoodError, match=f"has no workers. Start one with `dask worker {address}`"),
    ):
        gw.compare(LOANS, "repaid", scheduler=client, **QUICK)
    with pytest.raises(GlasswoodError, match="Client is closed"):
        gw.compare(LOANS, "repaid", scheduler=client, **QUICK)


@pytest.mark.parametrize("is_listening", [False, True])
def test_a_closed_or_silent_port_is_an_error(monkeypatch, is_listening):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        if not is_listening:
            server.close()
        with pytest.raises(GlasswoodError, match=f"Cannot reach a Dask scheduler at '{address}'"):
            gw.compare(LOANS, "repaid", scheduler=address, **QUICK)


@pytest.mark.parametrize("scheduler", ["", 8786, pd.NA])
def test_what_is_no_address_is_refused(scheduler):
    with pytest.raises(GlasswoodError, match="Give an address such as"):
        gw.compare(LOANS, "repaid", scheduler=scheduler, **QUICK)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(GlasswoodError, match=r'pip install "dask\[distributed\]"'):
        gw.compare(LOANS, "repaid", scheduler="unused", **QUICK)
