"""Make a model of an edited or typed card, and say what the edits cost."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as replaced

from glasswood.common.options import FoldOptions, InputOptions, Options, RunOptions, TableOptions, takes
from glasswood.data.dataset import Dataset
from glasswood.data.frames import require_columns
from glasswood.data.history import with_history
from glasswood.data.intake import Intake, take_in
from glasswood.editing.edits import find_edits
from glasswood.editing.learner import WrittenCard
from glasswood.editing.plan import (
    Plan,
    fixed_offsets,
    point_fields,
    read_plan,
    with_card_codes,
    with_new_blocks,
    with_new_values,
)
from glasswood.editing.written import Written
from glasswood.errors import GlasswoodError
from glasswood.experiment.entrants import Entrant, make_entrants
from glasswood.experiment.preparation import Prepared
from glasswood.experiment.provenance import Provenance
from glasswood.experiment.resampling import USUAL_FOLDS, Resampling, by_folds
from glasswood.experiment.run import Run
from glasswood.learners.base import default_decision
from glasswood.models.card_source import Source
from glasswood.models.model import Model
from glasswood.models.phrases import counted, named
from glasswood.scoring.estimates import gain_estimate, score_estimate
from glasswood.workflows.card_table import following, prepare_for, taken_in_as
from glasswood.workflows.refitting import Refitting

REFIT_OPTIONS = (TableOptions, InputOptions, FoldOptions, RunOptions)
KIND = "The rows of the card were chosen with these cases in view, so the scores are a little kind."


@takes(*REFIT_OPTIONS)
def refit(
    card: Any,
    data: Any,
    target: str | None = None,
    *,
    keep_points: bool = False,
    test: Any = None,
    reason: str | None = None,
    options: Options,
) -> Refitting:
    """A model from a card whose points are fitted to this table, and how it fares beside the card before its edits.

    card: A model, its `card()` as edited, or a workbook or CSV file of a card.
    target: By default, that of the card's model.
    keep_points: Take the card just as written.
    test: A table on which to score both cards, in place of folds.
    reason: For the record, why the card was edited.

    >>> from glasswood import demo_loans, train
    >>> loans = demo_loans(1000)
    >>> card = train("repaid", loans, method="scorecard").card()
    >>> refit(card[card["column"] != "late_payments"], loans).edits[0].text
    'Dropped late_payments.'
    """
    written = Written.read(card)
    source = written.source
    target = target or (source.target.name if source else None)
    if target is None:
        raise GlasswoodError("The card does not say what it predicts. Name that column: --target (Python: target=).")
    intake, test_labels = _taken_in(data, test, source, options)
    options = following(options, source, target, intake.frame)
    n_training = len(intake.frame) - len(test_labels)
    prepared = prepare_for(written, intake, target, options)
    is_training = np.asarray(prepared.whole.index < n_training) if test is not None else None
    rows = np.arange(len(prepared.data)) if is_training is None else np.flatnonzero(is_training)
    training = prepared.data if is_training is None else prepared.data.take(rows)
    written = with_new_blocks(written, training)
    if not keep_points:
        written = with_new_values(written, training)
    edits = find_edits(written, reason)
    after = card_entrant("after", written, prepared.data, keep_points)
    provenance = Provenance.of(intake, target, options, prepared)
    before = _before(after, prepared.data, is_refitted=bool(edits) and test is None)
    # Unedited, the card can only be scored as it is, which would flatter it on the rows that it was fitted to.
    may_know_rows = source is not None and source.data_hash in (None, provenance.fields["data_hash"])
    scored = None if may_know_rows and not (edits or keep_points) and test is None else before

    run = Run(prepared, _resampling(prepared, is_training, options), _deciding_as(options, source))
    entrants = [*make_entrants([], prepared.task, options.run.seed), *filter(None, [scored]), after]
    experiment = run.experiment
    model = experiment.final_model(after, rows=rows)
    with run.started(entrants, len(entrants) * len(run.splits)) as runner:
        candidates, failures = runner.cross_validate(entrants, run.splits)
    if failures:
        raise GlasswoodError(f"The card cannot be tested: {next(iter(failures.values()))}. Give fewer --folds.")
    rival, own = candidates[-2:]
    metrics = experiment.metrics
    scores = {key: score_estimate(metric, own.tested, run.folds) for key, metric in metrics.items()}
    validation = run.resampling.text + (f". {KIND[:-1]}" if test is None else "")
    tested = own.tested.take(run.is_first_test)
    model = provenance.stamped(model, tested, scores, validation, "")
    assert model.record
    record = replaced(
        model.record,
        learner_settings={},
        made_from=f"the {source.learner} card {source.fingerprint}" if source else "a typed card",
        edits=(*(source.edits if source else ()), *edits),
    )
    model = replaced(model, record=record, limits=source.limits if source else model.limits)
    changed = _changed(experiment.final_model(_as_written(before), rows=rows), model, prepared) if before else None
    if changed is not None and test is not None:
        changed = changed[changed.index >= n_training]
        changed.index = test_labels[changed.index - n_training]
    return Refitting(
        model,
        edits,
        len(rows),
        run.resampling.text,
        metrics,
        experiment.ranking.key,
        run.scores(candidates).loc[[each.name for each in entrants]],
        {key: gain_estimate(metric, own.tested, rival.tested, run.folds) for key, metric in metrics.items()},
        changed,
        _notes(written, after, scored, has_test=test is not None) + _idle_columns(after.estimator.plan, model),
        run.findings,
    )


def card_entrant(name: str, written: Written, data: Dataset, keep_points: bool) -> Entrant:
    if not written.parts:
        raise GlasswoodError("The card has no block. Give it a row for each band of at least one column.")
    plan = read_plan(written, with_card_codes(data, written))
    _require_usable(plan, data, keep_points)
    if not keep_points and (fixed := fixed_offsets(written, data)):
        problem = "a refit has to fit this row. Put back its points, or give --keep-points to keep all."
        raise fixed[0].error(point_fields(data)[0], problem)
    side = 1 if default_decision(data).positive else -1
    return Entrant(name, name, WrittenCard(written, plan, keep_points, side), readable=True)


def _require_usable(plan: Plan, data: Dataset, keep_points: bool) -> None:
    target = data.target
    if not keep_points:
        if target.is_ordinal and target.outside:
            raise GlasswoodError("A card with classes outside its order cannot be refitted. Give --keep-points.")
        return
    for part in plan.parts:
        if np.isnan(part.points).any():
            cell, score = np.argwhere(np.isnan(part.points))[0]
            problem = "this row has no points to keep. Write them, or leave out --keep-points."
            raise part.entries[cell].error(point_fields(data)[score], problem)
    if plan.scale is None and len(plan.start) > 1:
        raise GlasswoodError("With several columns of points, give the card a start row with its point_worth.")
    is_rising = len(plan.cuts) == len(target.order) - 1 and (np.diff(plan.cuts) >= 0).all()
    if plan.scale and target.is_ordinal and not (is_rising and np.isfinite(plan.cuts).all()):
        raise GlasswoodError(f"The card needs {len(target.order) - 1} rising cut points. Put back those it had.")


def _deciding_as(options: Options, source: Source | None) -> Options:
    if source is None or source.target.is_numeric:
        return options
    rule = source.decision
    positive = source.target.classes[rule.positive] if len(source.target.classes) == 2 else None
    return replace(options, decision=replace(options.decision, positive=positive, cutoff=rule.cutoff, cost=rule.costs))


def _taken_in(data: Any, test: Any, source: Source | None, options: Options) -> tuple[Intake, pd.Index]:
    """Any test rows follow the others, and both are then numbered from 0. Also the test rows' own labels."""
    intake = taken_in_as(data, source, options)
    if test is None:
        return intake, pd.Index([])
    later = taken_in_as(test, source, options).frame
    require_columns(later, list(intake.frame.columns), "which the table for fitting has")
    both = pd.concat([intake.frame, later[intake.frame.columns]], ignore_index=True)
    return take_in(with_history(both, intake.history), dict.fromkeys(intake.as_written, "category")), later.index


def _resampling(prepared: Prepared, is_training: np.ndarray | None, options: Options) -> Resampling:
    if is_training is None:
        return by_folds(prepared, options.folds.or_else(USUAL_FOLDS), options.folds.repeats, options.run.seed)
    if is_training.all() or not is_training.any():
        raise GlasswoodError("The table and the test table each need rows with an outcome.")
    split = np.flatnonzero(is_training), np.flatnonzero(~is_training)
    return Resampling([split], f"a test table of {counted(len(split[1]), 'row')}")


def _before(after: Entrant, data: Dataset, *, is_refitted: bool) -> Entrant | None:
    """Refitted in the same folds, the original differs by the edits alone."""
    card = after.estimator
    written = card.written
    if written.original:
        is_readable = written.known.keys() <= data.schema.positions.keys()
        if not (is_readable and written.original.parts):
            return None
        return card_entrant("before", written.original, data, card.keep_points or not is_refitted)
    is_whole_card = card.plan.has_all_points and len(card.plan.start) == 1
    return _as_written(after) if is_whole_card and not card.keep_points else None


def _as_written(entrant: Entrant) -> Entrant:
    own = entrant.estimator
    return replace(entrant, name="before", title="before", estimator=WrittenCard(own.written, own.plan, True, own.side))


def _changed(before: Model, after: Model, prepared: Prepared) -> pd.DataFrame:
    """The rows whose answer is another."""
    rows = np.arange(len(prepared.data))
    answers = {
        name: model.answers(model.dataset_outputs(prepared.data, rows))
        for name, model in (("before", before), ("after", after))
    }
    table = pd.DataFrame(answers, prepared.whole.index)
    table["actual"] = prepared.data.y if after.target.is_numeric else after.classes_[prepared.data.y]
    return table[answers["before"] != answers["after"]]


def _notes(written: Written, after: Entrant, before: Entrant | None, *, has_test: bool) -> list[str]:
    notes = []
    if before and not after.estimator.keep_points:
        is_refitted = not before.estimator.keep_points
        notes.append(
            "Both cards are refitted in each fold." if is_refitted else '"Before" is the card as it was written.'
        )
    if not after.estimator.keep_points and (before or written.source):
        notes.append("Changed answers are against the card as it was written, so some come from refitting alone.")
    if not has_test:
        notes.append(f"{KIND} For a fair test, give other cases with --test (Python: test=).")
    if after.estimator.plan.scale is None and after.estimator.plan.has_all_points:
        notes.append("The card does not say what its totals mean, so the notes under it give what this table shows.")
    if written.source and written.source.overrides:
        rules = written.source.overrides
        reading = dict.fromkeys(written.source.columns[index].name for rule in rules for index in rule.columns)
        notes.append(f"It keeps its model's {counted(len(rules), 'policy rule')}, on {named(list(reading))}.")
    return notes


def _idle_columns(plan: Plan, model: Model) -> list[str]:
    written = dict.fromkeys(margin.column for part in plan.parts for margin in part.margins)
    idle = [model.schema.columns[index].name for index in written if index not in model.learned.columns]
    return [f"Every row scores 0 for {named(idle)}, so the new card leaves that out."] if idle else []
