"""Spreading an experiment's fits over a Dask cluster.

Each worker holds the table under a key of its own, and each fit is pinned to a worker. Dask would drop the spare copies
of a shared key between rounds and send them again, and would lose the table with its last holder. All is held by
futures, so the scheduler frees it even if this process is killed. Tasks name only the standard library's functions and
carry ours as bytes, so the scheduler needs no Glasswood.
"""

import logging
import operator
import pickle
import pkgutil
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from glasswood.data.folds import Split
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import Experiment, Outcome, Pools, Task, reason, steady_arithmetic
from glasswood.experiment.entrants import Entrant
from glasswood.experiment.preparation import Prepared
from glasswood.version import __version__

CONNECT_SECONDS = 5.0
"""For the scheduler to answer, and again for it to have a worker."""
REJOIN_SECONDS = 10.0
"""For a worker to come back once all are gone, as one that Dask restarts does."""
ANSWER_SECONDS = (2, 4, 8, 16)
"""The waits for a connected scheduler, which may only be busy."""
POLL_SECONDS = 0.2
MOST_LOSSES = 3
"""Of workers during one piece of work, which is then taken for the cause."""
_LOADING = "loading the table"


@contextmanager
def spread(
    experiment: Experiment, scheduler: Any, entrants: Sequence[Entrant], splits: Sequence[Split]
) -> Iterator[Experiment]:
    """The experiment, cross-validating on the scheduler's workers if one is given.

    It may then run these entrants, with any settings, on any of these splits, with any columns hidden.
    """
    if scheduler is None:
        yield experiment
        return
    with _client(scheduler) as client:
        cluster = _Cluster(client, _Kit.of(experiment, entrants, splits))
        try:
            yield replace(experiment, elsewhere=cluster.run)
        finally:
            cluster.release()


@contextmanager
def _client(scheduler: Any) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise GlasswoodError('A cluster needs the Dask library: pip install "dask[distributed]"') from None

    if isinstance(scheduler, Client):
        if scheduler.asynchronous or scheduler.status != "running":
            state = "asynchronous" if scheduler.asynchronous else scheduler.status
            raise GlasswoodError(f"The Dask Client is {state}. Give an open, blocking one, or the scheduler's address.")
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise GlasswoodError(f"scheduler is {scheduler!r}. Give an address such as tcp://HOST:8786, or a Dask Client.")

    class PromptClient(Client):
        def start(self, **options: Any) -> None:
            # Dask's own timeout leaves out the handshake, which a port that accepts and says nothing never ends.
            try:
                super().start(callback_timeout=CONNECT_SECONDS, **options)
            except BaseException:
                self.close()
                raise

    try:
        client = PromptClient(scheduler, timeout=2 * CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        cause = f"no answer in {CONNECT_SECONDS:g} seconds" if isinstance(error, TimeoutError) else reason(error)
        raise GlasswoodError(
            f"Cannot reach a Dask scheduler at {scheduler!r}: {cause}. "
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        ) from None
    try:
        yield client
    finally:
        # A scheduler that has gone must not cost the result, nor bury our error under the client's tracebacks.
        log = logging.getLogger("distributed.client")
        was_disabled = log.disabled
        log.disabled = True
        try:
            with suppress(OSError):
                client.close(timeout=CONNECT_SECONDS)
        finally:
            log.disabled = was_disabled


class _SharedSteadiness:
    """`steady_arithmetic` changes the whole process, so a worker's first fit enters it and the last to end leaves."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._n_fits = 0

    @contextmanager
    def held(self, pools: Pools) -> Iterator[None]:
        with self._lock:
            if not self._n_fits:
                self._stack.enter_context(steady_arithmetic(pools.blas))
            self._n_fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._n_fits -= 1
                if not self._n_fits:
                    self._stack.close()


_STEADINESS = _SharedSteadiness()


@dataclass(frozen=True, repr=False)
class _Kit:
    """What a worker gets once. Its methods, but for `of`, run there."""

    experiment: Experiment
    entrants: Sequence[Entrant]
    splits: Sequence[Split]
    pools: Pools | None = None

    @classmethod
    def of(cls, experiment: Experiment, entrants: Sequence[Entrant], splits: Sequence[Split]) -> _Kit:
        own = experiment.prepared
        nothing = pd.DataFrame()
        frame = nothing if all(each.is_built_in for each in entrants) else own.frame
        needed = Prepared(own.data, frame, own.task, group=None, time=None, findings=[], whole=nothing)
        return cls(replace(experiment, prepared=needed), entrants, splits)

    def warmed(self) -> _Kit:
        with _STEADINESS.held(Pools()):
            self.experiment.warm_up(self.entrants)
        return replace(self, pools=Pools())  # Warming up loads more of them.

    def __call__(self, job: bytes) -> Outcome:
        assert self.pools
        entrant, split, hidden = pickle.loads(job)
        prepared = self.experiment.prepared
        experiment = replace(self.experiment, prepared=replace(prepared, data=replace(prepared.data, hidden=hidden)))
        with _STEADINESS.held(self.pools):
            return experiment.attempt(self.pools, entrant, self.splits[split])


@dataclass
class _Worker:
    address: str
    version: Any
    """A future, as are `kit` and the values of `fits`."""
    kit: Any = None
    fits: dict[int, Any] = field(default_factory=dict)
    patience: float = 2.0
    """Seconds to wait for a finished result."""

    @property
    def is_ready(self) -> bool:
        return self.kit is not None and self.kit.status == "finished"

    @property
    def futures(self) -> list[Any]:
        return [each for each in (*self.fits.values(), self.kit, self.version) if each is not None]


class _Lost(Exception):
    """A worker has gone, or has lost what it held."""


class _Cluster:
    def __init__(self, client: Any, kit: _Kit) -> None:
        self._client = client
        self._address = client.scheduler.address
        for entrant in kit.entrants:
            _packed(entrant, entrant.name)
        self._kit = _packed(kit, "The table")
        self._places = {id(test): place for place, (_, test) in enumerate(kit.splits)}
        self._workers: dict[str, _Worker] = {}
        self._news = threading.Event()
        self._had_workers = False
        self._has_loaded = False

    def run(self, experiment: Experiment, tasks: Sequence[Task], advance: Callable[[], None]) -> list[Outcome]:
        hidden = experiment.prepared.data.hidden
        waiting = deque(range(len(tasks)))
        outcomes = dict[int, Outcome]()
        losses = Counter[int | str]()
        last_active = time.monotonic()
        while len(outcomes) < len(tasks):
            self._news.clear()
            threads = self._roster()
            for address in threads.keys() - self._workers.keys():
                version = self._submit(address, pkgutil.resolve_name, "glasswood:__version__")
                self._workers[address] = _Worker(address, version)
                self._had_workers = True
            for worker in list(self._workers.values()):
                try:
                    if worker.address not in threads:
                        raise _Lost
                    self._equip(worker)
                    for index, outcome in self._finished(worker):
                        outcomes[index] = outcome
                        advance()
                except _Lost:
                    waiting.extendleft(worker.fits)
                    # Workers that are restarted for lack of room for the table would otherwise be fed for ever.
                    losses.update(list(worker.fits) if self._has_loaded else [_LOADING])
                    self._dismiss(worker)
                    _require_survivable(losses, tasks)
                    continue
                while waiting and worker.is_ready and len(worker.fits) < threads[worker.address]:
                    entrant, (_, test) = tasks[index := waiting.popleft()]
                    self._has_loaded = True
                    job = _packed((entrant, self._places[id(test)], hidden), entrant.name)
                    worker.fits[index] = self._submit(worker.address, operator.call, worker.kit, job)
            if any(threads.values()) or any(worker.fits for worker in self._workers.values()):
                last_active = time.monotonic()
            elif time.monotonic() - last_active > (REJOIN_SECONDS if self._had_workers else CONNECT_SECONDS):
                state = (
                    "only paused workers" if threads else "lost all its workers" if self._had_workers else "no workers"
                )
                remedy = "Give them more memory" if threads else f"Start one with `dask worker {self._address}`"
                raise GlasswoodError(f"The Dask scheduler at {self._address} has {state}. {remedy}, and run again.")
            if len(outcomes) < len(tasks):
                self._news.wait(POLL_SECONDS)
        return [outcomes[index] for index in range(len(tasks))]

    def release(self) -> None:
        for worker in list(self._workers.values()):
            self._dismiss(worker)

    def _roster(self) -> dict[str, int]:
        """Each worker's threads; none while it is paused or closing."""
        for seconds in ANSWER_SECONDS:
            if self._client.status != "running":
                break
            # `Client.scheduler_info` takes no timeout.
            with suppress(OSError):
                found = self._client.sync(self._client.scheduler.identity, n_workers=-1, callback_timeout=seconds)
                return {
                    name: each["nthreads"] * (each["status"] == "running") for name, each in found["workers"].items()
                }
        raise self._disconnected()

    def _disconnected(self) -> GlasswoodError:
        return GlasswoodError(f"The Dask scheduler at {self._address} stopped answering. Restart it, and run again.")

    def _submit(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._client.status != "running":
            raise self._disconnected()
        future = self._client.submit(function, *arguments, workers=[address], pure=False)
        future.add_done_callback(lambda _: self._news.set())
        return future

    def _equip(self, worker: _Worker) -> None:
        """Send the table, once the worker has shown that it can use it."""
        if worker.kit is not None:
            if not worker.is_ready and worker.kit.status != "pending":
                self._result(worker, worker.kit)  # Raises what went wrong.
            return
        if (version := self._result(worker, worker.version)) is None:
            return
        if version != __version__:
            raise _unsuited(worker, f"has Glasswood {version}")
        try:
            sent = self._client.scatter(self._kit, workers=[worker.address], hash=False)
        except OSError, KeyError, CancelledError:
            raise _Lost from None
        loaded = self._submit(worker.address, pickle.loads, sent)
        worker.kit = self._submit(worker.address, operator.methodcaller("warmed"), loaded)

    def _finished(self, worker: _Worker) -> Iterator[tuple[int, Outcome]]:
        for index, future in list(worker.fits.items()):
            if (outcome := self._result(worker, future)) is not None:
                worker.fits.pop(index).release()
                yield index, outcome

    def _result(self, worker: _Worker, future: Any) -> Any:
        """None while there is none yet."""
        from distributed import KilledWorker

        if future.status == "pending":
            return None
        if future.status not in ("finished", "error"):
            raise _Lost
        try:
            return future.result(timeout=worker.patience)
        except TimeoutError:  # Either it is large, or the worker has just gone, which the next roster will show.
            worker.patience *= 2
            return None
        except CancelledError, KilledWorker, ConnectionError:
            raise _Lost from None
        except Exception as error:
            if self._client.status != "running":
                raise self._disconnected() from None
            if future is worker.version:
                raise _unsuited(worker, f"cannot import Glasswood ({reason(error)})") from None
            raise GlasswoodError(
                f"The Dask worker at {worker.address} cannot load its work: {reason(error)}. Give every worker "
                "the libraries installed here, the modules that define your estimators, and room for the table."
            ) from None

    def _dismiss(self, worker: _Worker) -> None:
        for future in self._workers.pop(worker.address).futures:
            future.release()


def _packed(value: Any, name: str) -> bytes:
    import cloudpickle  # It also takes the classes that a script or a notebook defines.

    try:
        return cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise GlasswoodError(f"{name} cannot be sent to a cluster: {reason(error)}. Run without a scheduler.") from None


def _unsuited(worker: _Worker, fault: str) -> GlasswoodError:
    return GlasswoodError(
        f"The Dask worker at {worker.address} {fault}, and this is Glasswood {__version__}. "
        'On every worker, run pip install ".[cluster]" in a clone of this version, and restart it.'
    )


def _require_survivable(losses: Counter[int | str], tasks: Sequence[Task]) -> None:
    for work, count in losses.items():
        if count >= MOST_LOSSES:
            doing = work if isinstance(work, str) else f"fitting {tasks[work][0].title}"
            raise GlasswoodError(
                f"{count} Dask workers died while {doing}. Give them more memory or fewer threads, or see their logs."
            )
