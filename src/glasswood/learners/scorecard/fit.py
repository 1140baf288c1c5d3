"""One fit of a scorecard: a teacher learns from the real outcomes, and cards of each size are drawn from it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.scorecard.admission import design_effects, evidence_alone, unsupported
from glasswood.learners.scorecard.axes import Axis, learn_axes
from glasswood.learners.scorecard.card import Drafting
from glasswood.learners.scorecard.draft import Draft
from glasswood.learners.scorecard.growth import grow
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.likelihood import Likelihood
from glasswood.learners.scorecard.teacher import Teacher, smooth_basis
from glasswood.learners.screening import strongest_columns
from glasswood.models.additive import Additive

WAVES_A_ROOT = 0.9
MOST_WAVES = 10
MOST_STEPS = 12
MOST_PAIRABLE = 16
MOST_SHARP_TERMS = 30

MOST_ROWS = 100_000
MOST_COLUMNS = 150
MOST_WEIGHTS = 1200
MOST_SCORES = 16
LENIENCY_OF_TEACHER = 20


def find_cards(
    data: Dataset, knowledge: Knowledge, sizes: Sequence[int], write: Callable[[Draft], Additive]
) -> list[Additive]:
    """The best card within the first size, then that card shortened to each of the others."""
    sample = _sample(data)
    teacher, admitted, axes = _teach(sample, knowledge)
    forced = [axis for axis in axes if knowledge.forced[axis.index]]
    drafting = Drafting(teacher, knowledge)
    card = drafting.first_card(admitted)
    found: dict[int, Additive] = {}
    written = None
    for size in [sizes[0], *sorted(sizes[1:], reverse=True)]:
        # Forced columns without points, and blocks that start from 0, take room that the lines do not show.
        limit = size
        while written is None or (written.size > size > len(forced) and limit > 0):
            card = drafting.shortened(card, limit)
            draft = drafting.draft(card, sample, forced)
            written = write(draft if sample is data else draft.on_all_rows(data, sample))
            limit = min(limit, card.size) - max((written.size - size) // 2, 1)
        found[size] = written
    return [found[size] for size in sizes]


def _sample(data: Dataset) -> Dataset:
    """The rows on which lines are sought. Rare classes keep all of theirs."""
    if len(data) <= MOST_ROWS:
        return data
    classes = np.zeros(len(data), np.intp) if data.target.is_numeric else data.y
    counts = np.bincount(classes)
    quotas = np.maximum(counts * MOST_ROWS / len(data), MOST_ROWS / 2 / len(counts))
    is_drawn = np.random.default_rng(0).random(len(data)) < (quotas / counts)[classes]
    return data.take(np.flatnonzero(is_drawn))


def _teach(data: Dataset, knowledge: Knowledge) -> tuple[Teacher, list[Axis], list[Axis]]:
    """The teacher, the columns that it admits, and all that were offered."""
    forced = np.intersect1d(np.flatnonzero(knowledge.forced), data.usable)
    axes = learn_axes(data, np.union1d(forced, strongest_columns(data, MOST_COLUMNS)))
    truth = _with_few_scores(Likelihood.of(data), axes)
    clustering = design_effects(data, truth, axes)
    room = MOST_WEIGHTS // truth.n_scores
    # The best number of smooth terms grows as the fifth root of the cases.
    n_waves = int(np.clip(min(WAVES_A_ROOT * data.weights.sum() ** 0.2, room / max(len(axes), 1) - 1), 1, MOST_WAVES))
    bases = {axis: smooth_basis(axis, n_waves, max(room // 4, 10)) for axis in axes}
    null = truth.at(np.zeros((truth.n_scores, len(data))))
    alone = {axis: evidence_alone(axis, bases[axis], null, clustering[axis]) for axis in axes}
    kept = {axis for axis in axes if knowledge.forced[axis.index]}

    ranked = sorted((axis for axis in axes if len(bases[axis].kinds)), key=lambda axis: alone[axis].chance)
    n_features = np.cumsum([len(bases[axis].kinds) for axis in ranked])
    offered = kept | {axis for axis, total in zip(ranked, n_features, strict=True) if total <= room}
    teacher = Teacher(truth, {axis: bases[axis] for axis in ranked if axis in offered}, clustering)
    teacher.fit(MOST_STEPS)
    # A column that narrowly fails stays in the teacher, so that the others' effects are not bent to stand in for it.
    if useless := unsupported(teacher, alone, kept, len(data.usable), LENIENCY_OF_TEACHER):
        teacher.drop(useless)
        teacher.fit(MOST_STEPS)

    strongest = sorted(teacher.bases, key=lambda axis: -teacher.importance(axis))
    pairable = [*strongest, *(axis for axis in ranked if axis not in teacher.bases)][:MOST_PAIRABLE]
    grow(teacher, pairable if knowledge.products else [], knowledge, MOST_SHARP_TERMS)
    kept |= {side.axis for term in teacher.terms for side in term}
    refused = unsupported(teacher, alone, kept, len(data.usable))
    return teacher, [axis for axis in teacher.axes if axis not in refused], axes


def _with_few_scores(truth: Likelihood, axes: list[Axis]) -> Likelihood:
    """Very many classes share the scores along which the columns part them most."""
    if truth.n_scores <= MOST_SCORES:
        return truth
    residuals = truth.at(np.zeros(truth.targets.shape)).gradients
    table = np.vstack([axis.totals(residuals) / np.sqrt(axis.cases + 1)[:, None] for axis in axes])
    loadings = np.linalg.eigh(table.T @ table)[1][:, -MOST_SCORES:]
    return replace(truth, loadings=loadings)
