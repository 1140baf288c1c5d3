"""Auditing past decisions, a saved model, or a model that is cross-validated for the purpose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.codes import decoded
from glasswood.data.encoding import encode_numbers, level_text
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.schema import Column
from glasswood.data.targets import blank_cells
from glasswood.errors import GlasswoodError
from glasswood.evaluation.arguments import as_list
from glasswood.evaluation.groups import read_groupings
from glasswood.evaluation.impact import Audit, Auditor, Selection, favourable_text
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
        from glasswood.evaluation.compare import compare

        found = compare(
            data, str(target), protected=protected, favourable=favourable, reference=reference, **options
        ).audit
        assert found
        return found
    if options:
        raise GlasswoodError(f"{next(iter(options))} is for auditing a new model, not for given decisions.")
    frame, model = as_frame(data)[0], getattr(decisions, "model_", decisions)
    needed = [name for name in (None if isinstance(model, Model) else decisions, target) if name is not None]
    require_columns(frame, [*needed, *stated.values()], "to audit")
    if isinstance(model, Model):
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
    if isinstance(model, Model):
        if model.target.is_numeric:
            raise GlasswoodError("This model predicts a number, and an audit needs decisions.")
        classes, outputs = [*map(level_text, model.target.classes)], model.outputs(frame)
        wanted = favourable_text(favourable, classes, "The model")
        selected, chances = model.decision.decide(outputs) == classes.index(wanted), outputs[:, classes.index(wanted)]
        subject = f"the {printable(model.learner)} model's decisions on these rows"
    else:
        known = sorted({each for own in outcomes.values() for each in own})
        # Where every decision is the same, the favourable one may be the one that nobody got.
        wanted = favourable_text(favourable, known + [level_text(favourable)] * (len(known) == 1), repr(decisions))
        selected, subject = outcomes[decisions] == wanted, f"the decisions in {printable(decisions)}"
    if target is not None and outcomes[target].size and len(set(outcomes[target])) > 1:
        favourable_text(favourable, sorted(set(outcomes[target])), repr(target))
    deserved = None if target is None else outcomes[target] == wanted
    amounts = {role: own[~is_blank] for role, own in amounts.items()}
    selection = Selection(np.arange(len(frame)), selected, deserved, chances, stated=amounts)
    result = Auditor(read_groupings(frame, protected), wanted, reference).audit(selection, subject)
    left_out = [f"Left out {counted(is_blank.sum(), 'row')} with a blank decision or outcome."] * bool(is_blank.any())
    left_out += [
        f"{printable(own.name)} is blank in {counted(own.isna().sum(), 'row')}, left out of the figures that use it."
        for own in amounts.values()
        if own.hasnans
    ]
    return replace(result, notes=left_out + result.notes)


def _as_the_model_reads(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """With codes read in every column of numbers, and a panel's past worked out before any row is left out."""
    own = {*model.columns_, *(column.name for column in model.coded_columns)}
    own |= {model.panel.group, model.panel.clock.column.name} if model.panel else set()
    others = [Column(name, "number") for name in frame.select_dtypes("number") if name not in own]
    return model.aligned(decoded(frame, others, model.codes)) if model.codes or model.panel else frame
