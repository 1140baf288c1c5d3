"""How a model was made, and what later rows are held against."""

from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import asdict, replace

from glasswood.data.schema import Derived
from glasswood.models.summaries import Histogram

_SUMMARIES = ("columns", "counted_words", "score")


class HeldOut(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What was expected of the model, from rows that it had not seen."""

    validation: str
    scores: dict[str, tuple[float, float | None, float | None]]
    """Each with its 95% interval."""
    calibration: tuple[tuple[float, float, int], ...]
    """The mean predicted, the mean observed and the rows, in bands of the prediction."""
    before_rules: dict[str, tuple[float, float | None, float | None]] = {}
    """The scores of the model alone, where `scores` are with policy rules."""


class Giveaway(Struct, frozen=True, forbid_unknown_fields=True):
    """Columns that may give the answer away, and on which the held-out scores therefore rest."""

    columns: tuple[str, ...]
    text: str
    """With the scores without them, as the headline said it."""
    scores_without: dict[str, float]


class Edit(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One change that an analyst made to a card."""

    text: str
    reason: str | None = None
    made_to: str | None = None
    """The fingerprint of the card that it changed."""


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """It holds no time and no path but those typed, so the same run gives the same bytes."""

    version: str = ""
    command: str | None = None
    """A shell command or a Python call that makes the model again."""
    file: str | None = None
    file_hash: str | None = None
    data_hash: str | None = None
    """SHA-256 of the table's names and values, as read."""
    n_rows: int = 0
    seed: int | None = None
    settings: dict[str, str] = {}
    """The options that were not left at their defaults, as Python."""
    learner_settings: dict[str, str] = {}
    """All of the learner's, after any tuning."""
    left_out: dict[str, str] = {}
    """The reason for each column that the learner was not offered."""
    as_number: dict[str, float | None] = {}
    outcome: Derived | None = None
    """How the target is computed from a column, as log(y) is."""
    weights: str | None = None
    counts: str | None = None
    group: str | None = None
    held_out: HeldOut | None = None
    giveaway: Giveaway | None = None
    made_from: str | None = None
    """For a model from `refit`, the card that it came from."""
    edits: tuple[Edit, ...] = ()
    """From the first card on."""
    columns: dict[str, Histogram] = {}
    counted_words: tuple[int, ...] = ()
    """The columns whose sum stands for a text."""
    score: Histogram | None = None

    @property
    def before_rules(self) -> Record:
        if not (self.held_out and self.held_out.before_rules):
            return self
        return replace(self, held_out=replace(self.held_out, scores=self.held_out.before_rules, before_rules={}))

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types, without the summaries."""
        return to_builtins({name: value for name, value in asdict(self).items() if name not in _SUMMARIES})

    def __str__(self) -> str:
        from glasswood.report.record import record_text

        return record_text(self)
