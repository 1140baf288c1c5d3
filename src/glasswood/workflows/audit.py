"""Auditing past decisions, a saved model, or a model that is cross-validated for the purpose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list
from glasswood.data.codes import decoded
from glasswood.data.encoding import as_spelt_in, encode_numbers, level_text, loose
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.schema import Column
from glasswood.data.targets import blank_cells
from glasswood.errors import GlasswoodError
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
    """
    protected, reference = as_list(protected), as_list(reference)
    if not protected or (decisions is None and target is None):
        raise GlasswoodError("Name the --protected groups, and the --decisions to audit or a --target to model.")
    stated = {role: name for role, name in (("score", score), ("outcome", criterion)) if name is not None}
    if decisions is None and stated:
        raise GlasswoodError("--score and --criterion go with given decisions. Add --decisions or --model.")
    if decisions is None:
        from glasswood.workflows.compare import compare

        found = compare(
            data, str(target), protected=protected, favourable=favourable, reference=reference, **options
        ).audit
        assert found
        return found
    if options:
        raise GlasswoodError(f"{next(iter(options))} is for auditing a new model, not for given decisions.")
    decider = getattr(decisions, "model_", decisions)
    return _audit_given(as_frame(data)[0], decider, target, protected, favourable, reference, stated)


def _audit_given(
    frame: pd.DataFrame,
    decider: Any,
    target: str | None,
    protected: list[str],
    favourable: Any,
    reference: list[str],
    stated: dict[str, str],
) -> Audit:
    """`decider` is a model, or a column of decisions."""
    model = decider if isinstance(decider, Model) else None
    needed = [name for name in (None if model else decider, target) if name is not None]
    require_columns(frame, [*needed, *stated.values()], "to audit")
    if model:
        frame = _as_the_model_reads(model, frame)
        if model.panel and target not in (None, model.panel.target_name):
            ahead = model.panel.outcomes(frame.assign(**{model.panel.outcome: frame[target]}))
            frame, target, needed = frame.assign(**{ahead.name: ahead.array}), ahead.name, [ahead.name]
    amounts = {role: pd.Series(encode_numbers(frame[name]), name=name) for role, name in stated.items()}
    is_blank = np.any([np.zeros(len(frame), bool), *(blank_cells(frame[name]) for name in needed)], axis=0)
    frame, chances = frame[~is_blank], None
    if not len(frame):
        raise GlasswoodError("No row has a decision to audit.")
    outcomes = {name: frame[name].map(level_text).to_numpy(object) for name in needed}
    if model:
        if model.target.is_numeric:
            raise GlasswoodError("This model predicts a number, and an audit needs decisions.")
        classes, outputs = [*map(level_text, model.target.classes)], model.outputs(frame)
        wanted = favourable_text(favourable, classes, "The model")
        selected, chances = model.decision.decide(outputs) == classes.index(wanted), outputs[:, classes.index(wanted)]
        subject = f"the {printable(model.learner)} model's decisions on these rows"
    else:
        wanted = _favourable_decision(favourable, decider, outcomes)
        selected, subject = outcomes[decider] == wanted, f"the decisions in {printable(decider)}"
    deserved = None if target is None else _deserved(favourable, target, outcomes[target])
    amounts = {role: own[~is_blank] for role, own in amounts.items()}
    selection = Selection(np.arange(len(frame)), selected, deserved, chances, stated=amounts)
    result = Auditor(read_groupings(frame, protected), wanted, reference).audit(selection, subject)
    n_blank = int(is_blank.sum())
    left_out = [f"Left out {counted(n_blank, 'row')} with a blank decision or outcome."] * bool(n_blank)
    left_out += [
        f"{printable(own.name)} is blank in {counted(own.isna().sum(), 'row')}, left out of the figures that use it."
        for own in amounts.values()
        if own.hasnans
    ]
    return replace(result, notes=left_out + result.notes)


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
