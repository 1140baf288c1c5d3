"""The splits that a user asks for, and how to say what they were."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from glasswood.common.arguments import require_count
from glasswood.data.folds import Split, bootstrap_splits, outer_splits, three_parts, with_groups_apart
from glasswood.errors import GlasswoodError
from glasswood.experiment.preparation import Finding, Prepared
from glasswood.models.phrases import counted, printable

MOST_SPLITS = 10_000
USUAL_FOLDS = 10


@dataclass(frozen=True)
class Resampling:
    splits: list[Split]
    text: str
    findings: tuple[Finding, ...] = ()
    is_three_parts: bool = False
    """If so, the first split is for choosing and the second for scoring."""

    @property
    def scoring(self) -> list[Split]:
        return self.splits[1:] if self.is_three_parts else self.splits


def by_folds(prepared: Prepared, folds: int, repeats: int, seed: int) -> Resampling:
    folds = require_count("folds", folds, 2)
    repeats = require_count("repeats", repeats, 1, MOST_SPLITS)
    findings = []
    if prepared.is_time_found and repeats > 1:
        findings.append(Finding("folds", "Folds in time order are the same each time, so they are not repeated."))
        repeats = 1
    if prepared.time is not None and repeats > 1:
        raise GlasswoodError("Folds in time order are the same each time. Drop --repeats (Python: repeats=).")
    rounds = [_drawn(prepared, partial(outer_splits, n_folds=folds), seed + index) for index in range(repeats)]
    n_folds = len(_required(rounds[0], prepared))
    units = _units(prepared)
    is_stratified = units == "rows" and not prepared.data.target.is_numeric
    if n_folds < folds:
        cause = "rows of each class" if is_stratified else units
        findings.append(Finding("folds", f"Folds are reduced from {folds} to {n_folds}: too few {cause} for more."))
    name = counted(n_folds, "stratified fold" if is_stratified else "fold")
    splits = [split for splits in rounds for split in splits]
    return Resampling(splits, _text(prepared, name, seed, repeats), tuple(findings))


def by_bootstrap(prepared: Prepared, draws: int, seed: int) -> Resampling:
    draws = require_count("bootstrap", draws, 2, MOST_SPLITS)
    splits = _required(_drawn(prepared, partial(bootstrap_splits, n_draws=draws), seed), prepared)
    return Resampling(splits, _text(prepared, counted(draws, "bootstrap"), seed))


def by_three_parts(prepared: Prepared, seed: int) -> Resampling:
    splits = _drawn(prepared, three_parts, seed)
    splits = _required(splits if len(splits) == 2 else [], prepared, 4)
    return Resampling(splits, _text(prepared, "a 50/25/25 split", seed), is_three_parts=True)


def kept_apart_by(prepared: Prepared) -> list[str]:
    """What binds the splits, in words."""
    parts = []
    if prepared.time is not None:
        parts.append(f"in order of {printable(prepared.time)}")
    if prepared.grouping:
        parts.append(f"grouped by {prepared.grouping.title}")
    return parts


def _drawn(prepared: Prepared, draw: Callable[..., list[Split]], seed: int) -> list[Split]:
    """Where units cross the stated groups, the splits are of those groups, and the units take turns to be tested."""
    data = prepared.data
    crossed = prepared.grouping.crossed if prepared.grouping else None
    if crossed is None:
        return draw(data, seed=seed)
    return with_groups_apart(data, draw(replace(data, groups=crossed), seed=seed), seed)


def _units(prepared: Prepared) -> str:
    return "moments in time" if prepared.time else "rows" if prepared.data.groups is None else "groups"


def _required(splits: list[Split], prepared: Prepared, least: int = 2) -> list[Split]:
    if not splits:
        raise GlasswoodError(
            f"There are too few {_units(prepared)} to test on any that were not trained on. "
            f"At least {least + (2 * prepared.panel.horizon - 1 if prepared.panel else 0)} are needed."
        )
    return splits


def _text(prepared: Prepared, name: str, seed: int, repeats: int = 1) -> str:
    parts = [name, *kept_apart_by(prepared)]
    if repeats > 1:
        parts.append(f"repeated {repeats} times")
    return ", ".join([*parts, f"seed {seed}"])
