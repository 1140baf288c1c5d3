"""Auditing past decisions, a saved model, or a model that is cross-validated for the purpose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list
from glasswood.common.options import InputOptions
from glasswood.data.codes import decoded
from glasswood.data.encoding import as_spelt_in, encode_numbers, level_text, loose
from glasswood.data.frames import require_columns
from glasswood.data.inference import Kinds
from glasswood.data.intake import take_in
from glasswood.data.schema import Column
from glasswood.data.targets import blank_cells
from glasswood.errors import GlasswoodError
from glasswood.experiment.weighting import weighting
from glasswood.fairness.groups import read_groupings
from glasswood.fairness.impact import Audit, Auditor, Selection, favourable_text
from glasswood.models.model import Model
from glasswood.models.phrases import counted, printable


def audit(
    data: Any,
    protected: str | Sequence[str],
    favourable: Any,
    *,
    decisions: Any = None,
    target: str | None = None,
    reference: str | Sequence[str] = (),
    score: str | None = None,
    criterion: str | None = None,
    kinds: Kinds | None = None,
    weights: Any = None,
    counts: Any = None,
    **options: Any,
) -> Audit:
    """Each protected group's rate of the `favourable` outcome, against the four-fifths rule.

    protected: columns, bands such as "Age>=40", or sets such as "race=black|hispanic".
    decisions: a column of past decisions, or a fitted model to run on these rows. Without it, `compare` runs with
        the other `options`, and the recommended model's out-of-fold decisions are audited.
    target: the actual outcome, for error rates and calibration.
    reference: the groups to compare with. By default, the one with the highest rate among those of 30 or more.
    score, criterion: columns of numbers, such as a test score and later performance, for standardised differences and
        differential prediction. By default, a model's chance of the favourable outcome, and whether `target` was that.
    kinds, weights, counts: as for `compare`.
    """
    protected = as_list(protected)
    reference = as_list(reference)
    if not protected or (decisions is None and target is None):
        raise GlasswoodError("Name the --protected groups, and the --decisions to audit or a --target to model.")
    stated = {role: name for role, name in (("score", score), ("outcome", criterion)) if name is not None}
    if decisions is None and stated:
        raise GlasswoodError("--score and --criterion go with given decisions. Add --decisions or --model.")
    if decisions is None:
        from glasswood.workflows.compare import compare  # Given decisions need no learner, and those load slowly.

        options |= {"weights": weights, "counts": counts}
        found = compare(
            data, str(target), protected=protected, favourable=favourable, reference=reference, kinds=kinds, **options
        ).audit
        assert found
        return found
    if options:
        raise GlasswoodError(f"{next(iter(options))} is for auditing a new model, not for given decisions.")
    decider = getattr(decisions, "model_", decisions)
    intake = take_in(data, kinds)
    named_outcomes = [name for name in (decider, target) if isinstance(name, str) and name in intake.frame]
    known = {name: intake.outcomes(intake.frame[name], kinds) for name in named_outcomes}
    frame = intake.frame.assign(**{name: each.values.array for name, each in known.items()})
    rows, notes = _audited_rows(frame, decider, target, stated)
    notes = [*(printable(note) for each in known.values() for note in each.notes), *notes]
    if isinstance(decider, Model):
        wanted, selected, chances = _model_decisions(decider, data, rows.is_known, favourable)
        subject = f"the {printable(decider.learner)} model's decisions on these rows"
    else:
        wanted = _favourable_decision(favourable, decider, rows.outcomes)
        selected = rows.outcomes[decider] == wanted
        chances = None
        subject = f"the decisions in {printable(decider)}"
    deserved = None if rows.target is None else _deserved(favourable, rows.target, rows.outcomes[rows.target])
    selection = Selection(np.arange(len(rows.frame)), selected, deserved, chances, stated=rows.amounts)
    if isinstance(decider, Model) and (record := decider.record):  # As in training, unless the call says otherwise.
        weights = record.weights if weights is None and record.weights in intake.frame else weights
        counts = record.counts if counts is None and record.counts in intake.frame else counts
    if weights is not None or counts is not None:
        require_columns(
            intake.frame, [each for each in (weights, counts) if isinstance(each, str)], "the weights or counts"
        )
        cases = weighting(intake, intake.frame, rows.is_known, InputOptions(weights=weights, counts=counts))
        selection = selection.of_cases((np.cumsum(rows.is_known) - 1)[cases.rows], cases.weights)
        notes += cases.notes
    result = Auditor(read_groupings(rows.frame, protected), wanted, reference).audit(selection, subject)
    return replace(result, notes=[*map(printable, intake.notes), *notes, *result.notes])


class _Rows(NamedTuple):
    """Those that have a decision and, if one is asked for, an outcome."""

    is_known: np.ndarray
    """For every row of the table, whether it is one of them."""
    frame: pd.DataFrame
    target: str | None
    """For a model that looks ahead, the name of the later outcome."""
    outcomes: dict[str, np.ndarray]
    """The columns of decisions and of outcomes, as text."""
    amounts: dict[str, pd.Series]


def _audited_rows(
    frame: pd.DataFrame, decider: Any, target: str | None, stated: dict[str, str]
) -> tuple[_Rows, list[str]]:
    """`decider` is a model, or a column of decisions. Also notes on what is left out."""
    model = decider if isinstance(decider, Model) else None
    needed = [name for name in (None if model else decider, target) if name is not None]
    require_columns(frame, [*needed, *stated.values()], "to audit")
    if model:
        frame = _as_the_model_reads(model, frame)
        if model.panel and target not in (None, model.panel.target_name):
            ahead = model.panel.outcomes(frame.assign(**{model.panel.outcome: frame[target]}))
            frame = frame.assign(**{ahead.name: ahead.array})
            target = ahead.name
            needed = [ahead.name]
    is_known = np.ones(len(frame), bool)
    for name in needed:
        is_known &= ~blank_cells(frame[name])
    if not is_known.any():
        raise GlasswoodError("No row has a decision to audit.")
    amounts = {role: pd.Series(encode_numbers(frame[name]), name=name)[is_known] for role, name in stated.items()}
    frame = frame[is_known]
    outcomes = {name: frame[name].map(level_text).to_numpy(object) for name in needed}
    notes = []
    if n_blank := int((~is_known).sum()):
        notes.append(f"Left out {counted(n_blank, 'row')} with a blank decision or outcome.")
    notes += [
        f"{printable(own.name)} is blank in {counted(own.isna().sum(), 'row')}, left out of the figures that use it."
        for own in amounts.values()
        if own.hasnans
    ]
    return _Rows(is_known, frame, target, outcomes, amounts), notes


def _model_decisions(
    model: Model, table: Any, is_known: np.ndarray, favourable: Any
) -> tuple[str, np.ndarray, np.ndarray]:
    """The favourable class as the model spells it, and whether each row gets it, and with what chance.

    The model reads the table as it was given, so these are the decisions that `predict` makes.
    """
    if model.target.is_numeric:
        raise GlasswoodError("This model predicts a number, and an audit needs decisions.")
    classes = [level_text(each) for each in model.target.classes]
    wanted = favourable_text(favourable, classes, "The model")
    outputs = model.outputs(table)[is_known]
    position = classes.index(wanted)
    return wanted, model.decision.decide(outputs) == position, outputs[:, position]


def _favourable_decision(favourable: Any, name: str, outcomes: dict[str, np.ndarray]) -> str:
    """As the decisions spell it. It may be one that nobody got, where they are all alike or use the target's terms."""
    known = sorted(set(outcomes[name]))
    actual = {loose(each) for column, own in outcomes.items() if column != name for each in set(own)}
    if as_spelt_in(favourable, known) not in known and (len(known) == 1 or {*map(loose, known)} < actual):
        known.append(level_text(favourable))
    return favourable_text(favourable, known, repr(name))


def _deserved(favourable: Any, name: str, actual: np.ndarray) -> np.ndarray:
    """The target has its own spelling, such as 1 where the decisions have True."""
    known = sorted(set(actual))
    return actual == (favourable_text(favourable, known, repr(name)) if known[1:] else as_spelt_in(favourable, known))


def _as_the_model_reads(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """With codes read in every column of numbers, and a panel's past worked out before any row is left out."""
    own = {*model.columns_, *(column.name for column in model.coded_columns)}
    own |= {model.panel.group, model.panel.clock.column.name} if model.panel else set()
    others = [Column(name, "number") for name in frame.select_dtypes("number") if name not in own]
    return model.aligned(decoded(frame, others, model.codes)) if model.codes or model.panel else frame
