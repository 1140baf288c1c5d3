"""A written card as a learner, so that it is tested on held-out rows as any other is."""

import math
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replaced

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Schema
from glasswood.editing.fitting import calibrated, refitted, usual_scale
from glasswood.editing.levels import position_of
from glasswood.editing.plan import Plan, with_card_codes
from glasswood.editing.terms import weighted_terms
from glasswood.editing.written import Written
from glasswood.errors import GlasswoodError
from glasswood.learners.base import Learner
from glasswood.models.additive import Additive, Anchor, Scale
from glasswood.models.base import Link
from glasswood.models.card_source import Source
from glasswood.models.model import AnyForm, Model
from glasswood.models.overridden import Overridden, Override


class WrittenCard(Learner):
    key = "scorecard"

    def __init__(self, written: Written, plan: Plan, keep_points: bool, side: int) -> None:
        """`side` is for two classes where the card says nothing: 1 if the second should score high, else -1."""
        self.written = written
        self.plan = plan
        self.keep_points = keep_points
        self.side = side

    def freeze(self, data: Dataset, limits: object = ()) -> list[Model]:
        data = with_card_codes(data, self.written)
        if not data.target.is_numeric and not data.class_weights.all():
            raise GlasswoodError("a class has too few cases to be in every fold")
        return [self.model_of(self.settled(data), data)]

    def model_of(self, plan: Plan, data: Dataset) -> Model:
        source = self.written.source
        card = _additive(plan, data, source)
        form: AnyForm = card
        if source and source.overrides:
            overrides = tuple(_moved(each, source, data.schema) for each in source.overrides)
            form = Overridden(overrides=overrides, inner=card)
        return Model(source.learner if source else self.key, data.schema, data.target, form, self.decision(data))

    def settled(self, data: Dataset) -> Plan:
        """With every point, and a scale."""
        plan = self.plan
        if plan.scale is None and plan.has_all_points and len(plan.start) == 1 and not data.target.is_numeric:
            bare = replace(plan, scale=usual_scale(data, 1))
            plan = calibrated(plan, _additive(bare, data, None).totals(data.matrix)[:, 0], data)
        elif plan.scale is None:
            usual = usual_scale(data, self.side)
            # A typed card for a number adds up to that number.
            is_typed = data.target.is_numeric and plan.has_all_points
            plan = replace(plan, scale=replace(usual, worth=1.0) if is_typed else usual)
        if self.keep_points:
            return plan
        written = np.nan_to_num(np.vstack([part.points for part in plan.parts]))
        source = self.written.source
        return refitted(plan, data, is_whole=source.has_points if source else not (written % 1).any())


def _additive(plan: Plan, data: Dataset, source: Source | None) -> Additive:
    assert plan.scale
    side = plan.scale.side
    weighted = [each for part in plan.parts for each in weighted_terms(part, side * part.points, data.schema)]
    terms = tuple(term for term, _ in weighted)
    weights = np.array([own for _, own in weighted]).reshape(len(terms), len(plan.start))
    start = side * plan.start + 0.0
    is_plain = source is not None and not source.has_points and plan.scale.worth == 1 and not plan.scale.zero_total
    point = None if is_plain else plan.scale.worth
    anchor = source.anchor if source else None
    target = data.target
    if target.is_ordinal:
        if anchor and point and not math.isclose(anchor.even(point), plan.cuts[0]):
            anchor = None
        return Additive(
            start, terms, weights, "cumulative", point, Scale(target.order, tuple(plan.cuts.tolist())), anchor
        )
    link: Link = "identity" if target.is_numeric else "logit" if len(target.classes) == 2 else "softmax"
    if link != "logit" or point is None:
        return Additive(start, terms, weights, link, point)
    if not (anchor and anchor.direction == side and math.isclose(anchor.even(point), plan.scale.zero_total)):
        anchor = Anchor(plan.scale.zero_total, 1.0, 1 if side > 0 else -1)
    return Additive(start, terms, weights, link, point, anchor=anchor)


def _moved(override: Override, source: Source, schema: Schema) -> Override:
    """A policy rule, on the same columns and levels of another schema."""
    clauses = []
    for clause in override.clauses:
        before = source.columns[clause.column]
        index = schema.positions[before.name]
        values = clause.values
        if before.has_levels:
            values = tuple(float(position_of(before.levels[int(at)], schema.columns[index]) or 0) for at in values)
        clauses.append(replaced(clause, column=index, values=values))
    return replaced(override, clauses=tuple(clauses))
