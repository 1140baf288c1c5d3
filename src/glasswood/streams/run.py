"""Test-then-train on a table of any length, with checkpoints from which a stopped run goes on."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct, field
from msgspec.structs import replace

from glasswood.common.plain import without
from glasswood.data.columns import kind_to_state, whole_where_possible
from glasswood.data.files.ahead import ahead
from glasswood.data.files.chunks import Chunks
from glasswood.data.frames import require_columns
from glasswood.data.inference import Kinds, infer, own_order
from glasswood.data.outcomes import blank_words
from glasswood.data.targets import blank_cells, infer_task, stated_order
from glasswood.errors import GlasswoodError
from glasswood.learners.hoeffding.checkpoint import load_checkpoint, save_checkpoint
from glasswood.learners.hoeffding.coding import MOST_LEVELS, Coder
from glasswood.learners.hoeffding.learner import HoeffdingClassifier
from glasswood.learners.hoeffding.stream import Stream
from glasswood.models.model import Model
from glasswood.models.phrases import counted, named
from glasswood.streams.prequential import FIRST_SPAN, Prequential

LEAST_DECIDING_ROWS = 100
CHECKPOINT_SECONDS = 30.0
LEFT_OUT = {"identifier": "an identifier", "text": "free text"}
_START_AGAIN = "Start again with --restart, or choose another --out."


class Progress(Struct, forbid_unknown_fields=True):
    """What a checkpoint holds beside the trees."""

    asked: dict[str, str]
    """Each option that shapes the model, as text."""
    account: Prequential = field(default_factory=Prequential)
    n_without_target: int = 0
    digests: list[int] = []
    """A checksum of each column's rows so far, then the target's. Unlike the file's own, it suits a file that grows."""
    is_piped: bool = False
    is_finished: bool = False


@dataclass
class Streamed:
    source: str
    model: Model
    account: Prequential
    n_leaves: int
    n_without_target: int
    n_resumed: int
    """The rows that had been learned in earlier runs."""
    left_out: dict[str, str]
    notes: list[str]
    is_finished: bool
    rows_a_second: float

    def to_dict(self) -> dict[str, Any]:
        own = without(self, "model", "account")
        model = {"learner": self.model.learner, "target": self.model.target.name, "size": self.model.size_}
        return own | model | {"classes": list(self.model.target.classes)} | self.account.to_dict()


class StreamRun:
    """`resume` is True to go on from the checkpoint, False to start again, and None to go on if it is unfinished."""

    def __init__(
        self,
        chunks: Chunks,
        target: str,
        learner: HoeffdingClassifier,
        checkpoint: Path,
        *,
        kinds: Kinds | None = None,
        exclude: Callable[[list[str]], Sequence[str]] = lambda names: (),
        resume: bool | None = None,
    ) -> None:
        self.chunks = chunks
        self.target = target
        self.learner = learner
        self.checkpoint = checkpoint
        self.kinds = dict(kinds or {})
        self.exclude = exclude
        self.left_out: dict[str, str] = {}
        reading = chunks.reading
        how = ("header_row", "separator", "encoding", "decimal", "day_first", "sheet")
        asked: dict[str, Any] = {
            "target": target,
            "kind": sorted(self.kinds.items()),
            "as_number": sorted(reading.as_number.items()),
        }
        if reading.first_year:  # Only then, so that earlier checkpoints still match.
            asked["first_year"] = reading.first_year
        asked |= {name: getattr(reading, name) for name in how} | {"n_trees": 1} | learner.get_params()
        self.progress = Progress({name: repr(value) for name, value in asked.items()}, is_piped=chunks.is_piped)
        self.stream = learner.new_stream(Coder(), target)
        if resume or (resume is None and checkpoint.exists()):
            self._resume(is_asked=bool(resume))
        self.n_resumed = self.progress.account.n_rows
        self.n_to_skip = 0 if chunks.is_piped else self.n_resumed
        """The rows of a file that have yet to be checked against the checkpoint."""
        self._digests: list[int] = []
        self._n_without_target = self.progress.n_without_target if chunks.is_piped else 0
        self._began: tuple[float, int] | None = None

    @property
    def rows_a_second(self) -> float:
        """Since the first chunk, which waits for the kernels."""
        began, n_before = self._began or (0.0, self.progress.account.n_rows)
        return (self.progress.account.n_rows - n_before) / max(time.monotonic() - began, 1e-9)

    def to_the_end(
        self, goes_on: Callable[[StreamRun], bool] = lambda run: True, checkpoint_seconds: float = CHECKPOINT_SECONDS
    ) -> Streamed:
        """`goes_on` is asked after each chunk, and often while none comes."""
        progress = self.progress
        saved_at = time.monotonic()
        n_saved = self.n_resumed
        is_finished = False
        with closing(ahead(self._rows())) as batches:
            for batch in batches:
                if batch:
                    self._learn(*batch)
                if progress.account.n_rows > n_saved and time.monotonic() - saved_at >= checkpoint_seconds:
                    self.save()
                    saved_at = time.monotonic()
                    n_saved = progress.account.n_rows
                if not goes_on(self):
                    break
            else:
                is_finished = True
            rate = self.rows_a_second
        if self.n_to_skip and is_finished:
            raise self._of_other_rows()
        if not progress.account.n_rows:
            raise GlasswoodError(f"No row with a value of {self.target!r} was read, so there is no model.")
        if progress.account.n_rows > n_saved:
            self.save()
        return self._result(is_finished, rate)

    def save(self, *, is_finished: bool = False) -> None:
        self.progress.is_finished = is_finished
        save_checkpoint(self.checkpoint, self.stream, self.progress)

    def _resume(self, *, is_asked: bool) -> None:
        if not self.checkpoint.exists():
            raise GlasswoodError(f"There is no {self.checkpoint} to go on from. Leave out --resume.")
        stream, saved = load_checkpoint(self.checkpoint, Progress)
        if saved.is_finished and not is_asked:
            return
        for name, value in self.progress.asked.items():
            if saved.asked.get(name) != value:
                raise GlasswoodError(
                    f"{self.checkpoint} was made with other settings: {name} was {saved.asked.get(name)}, and is now "
                    f"{value}. {_START_AGAIN}"
                )
        if (stream.settings, stream.target) != (self.stream.settings, self.target) or not _suits(saved.account, stream):
            raise GlasswoodError(f"{self.checkpoint} is damaged: its parts do not agree. {_START_AGAIN}")
        if self.chunks.is_piped and not is_asked:
            raise GlasswoodError(
                f"{self.checkpoint} holds an unfinished run of {counted(stream.n_rows, 'row')}. If standard input "
                "brings the rows that follow those, add --resume. To start again, add --restart."
            )
        if saved.is_piped and not self.chunks.is_piped:
            raise GlasswoodError(f"{self.checkpoint} was made from standard input, not from a file. {_START_AGAIN}")
        self.stream = stream
        self.progress = replace(saved, is_piped=self.chunks.is_piped)

    def _rows(self) -> Iterator[tuple[pd.DataFrame, pd.Series, int]]:
        """Each chunk's inputs and outcomes, and the number of its rows that had no outcome."""
        wanted: list[str] = []
        labels: set[str] = set()
        for chunk in self.chunks:
            if wanted:
                frame = self.chunks.typed(chunk, set(wanted))
            else:
                frame = self.chunks.typed(chunk, self._candidates(self.chunks.names(chunk)))
                wanted = [*self._settle_columns(frame), self.target]
            is_blank = blank_cells(frame[self.target]) | self._says_no_outcome(frame[self.target], labels)
            known = frame[~is_blank] if is_blank.any() else frame
            yield known[wanted[:-1]], whole_where_possible(known[self.target]), int(is_blank.sum())

    def _says_no_outcome(self, outcomes: pd.Series, labels: set[str]) -> np.ndarray:
        """`labels` gathers those seen so far, since a short chunk alone would not show what a word stands beside."""
        if outcomes.dtype.kind != "O" or self.target in self.kinds:
            return np.zeros(len(outcomes), bool)
        labels.update(map(str, outcomes.dropna().unique()))
        return outcomes.isin(blank_words(self.target, labels)).to_numpy()

    def _candidates(self, names: list[str]) -> set[str]:
        empty = pd.DataFrame(columns=names)
        excluded = self.exclude(names)
        require_columns(empty, [self.target], "named as the target")
        require_columns(empty, list(self.kinds), "given a kind")
        require_columns(empty, list(excluded), "to be excluded")
        if self.target in excluded:
            raise GlasswoodError(f"{self.target!r} is the target, so it cannot be excluded.")
        self.left_out = dict.fromkeys(excluded, "excluded")
        return set(names) - set(excluded)

    def _settle_columns(self, first: pd.DataFrame) -> list[str]:
        outcomes = first[self.target].dropna()
        coder = self.stream.coder
        if len(outcomes) and self.target not in self.kinds and infer_task(outcomes) == "regression":
            raise GlasswoodError(
                f"The target {self.target!r} holds amounts, and a stream learns classes. If each number is a class, "
                f'add --kind "{self.target}=category". Otherwise use `glasswood train`.'
            )
        self.stream.order = stated_order(outcomes, self.kinds.get(self.target))
        if self.stream.order == "ordered":
            own_order(outcomes)  # Refuses words now, not after the last row.
        stated = {name: kind for name, kind in self.kinds.items() if name in first and name != self.target}
        columns = infer(first.drop(columns=self.target), stated, counters=True)[0]
        if self.n_resumed and self.chunks.is_piped:  # These first rows are not those that settled the kinds.
            require_columns(first, list(coder.kinds), "which the checkpoint's model uses")
            unused = (each for each in columns if each.name not in coder.kinds)
            self.left_out |= {each.name: LEFT_OUT.get(each.kind, "not in the checkpoint") for each in unused}
            return list(coder.kinds)
        self.left_out |= {each.name: LEFT_OUT[each.kind] for each in columns if not each.is_usable}
        kinds = {each.name: kind_to_state(each) for each in columns if each.is_usable}
        if not kinds:
            raise GlasswoodError(f"No column is left to predict {self.target!r} from. Check --exclude and --kind.")
        if self.n_resumed and list(kinds.items()) != list(coder.kinds.items()):
            raise GlasswoodError(
                f"{self.checkpoint} was made from other columns: {named(list(coder.kinds))}. {_START_AGAIN}"
            )
        coder.kinds = kinds
        return list(kinds)

    def _learn(self, inputs: pd.DataFrame, outcomes: pd.Series, n_without_target: int) -> None:
        coder = self.stream.coder
        progress = self.progress
        n_old = min(self.n_to_skip, len(outcomes))
        if n_old:
            try:
                self._digest(coder.matrix(inputs.iloc[:n_old], learns=False), coder.labels(outcomes.iloc[:n_old]))
            except GlasswoodError as error:
                raise self._of_other_rows() from error
            self.n_to_skip -= n_old
            if not self.n_to_skip and self._digests != progress.digests:
                raise self._of_other_rows()
        if len(outcomes) > n_old:
            matrix = coder.matrix(inputs.iloc[n_old:])
            labels = coder.labels(outcomes.iloc[n_old:])
            progress.account.add(self.stream.learn(matrix, labels, np.ones(len(labels))))
            progress.digests = self._digest(matrix, labels)
            self._began = self._began or (time.monotonic(), progress.account.n_rows)
        self._n_without_target += n_without_target
        if not self.n_to_skip:
            progress.n_without_target = self._n_without_target

    def _digest(self, matrix: np.ndarray, labels: np.ndarray) -> list[int]:
        # -0 is 0 in a chunk of whole numbers, and a blank has many bit patterns.
        columns = [*(np.where(np.isnan(cells), np.inf, cells + 0.0) for cells in matrix), labels.astype(np.int64)]
        before = self._digests or [0] * len(columns)
        self._digests = [zlib.crc32(cells.data, digest) for cells, digest in zip(columns, before, strict=True)]
        return self._digests

    def _of_other_rows(self) -> GlasswoodError:
        return GlasswoodError(
            f"{self.checkpoint} was made from another file: {self.chunks.reading.path.name} does not begin with the "
            f"{counted(self.n_resumed, 'row')} that it learned. {_START_AGAIN}"
        )

    def _result(self, is_finished: bool, rate: float) -> Streamed:
        self.learner.stream_ = self.stream
        reading = self.chunks.reading
        coder = self.stream.coder
        model = self.learner.model_
        assert model.record
        stated = {word: None if value is None else float(value) for word, value in reading.as_number.items()}
        record = replace(model.record, left_out=self.left_out, as_number=stated)
        notes = reading.notes
        if full := [name for name, place in coder.places.items() if len(coder.levels.get(place, ())) == MOST_LEVELS]:
            notes.append(f"In {named(full)}, levels after the first {MOST_LEVELS:,} were not told apart.")
        return Streamed(
            reading.path.name,
            replace(model, record=record),
            self.progress.account,
            self.stream.n_leaves,
            self.progress.n_without_target,
            self.n_resumed,
            self.left_out,
            notes,
            is_finished,
            rate,
        )


def _suits(account: Prequential, stream: Stream) -> bool:
    return (
        account.n_rows == stream.n_rows == sum(account.class_rows)
        and account.span >= FIRST_SPAN
        and len(account.right_by_span) == -(-account.n_rows // account.span)
        and account.n_right == sum(account.right_by_span)
    )
