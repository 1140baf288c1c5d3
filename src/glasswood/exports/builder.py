"""A readable model as expressions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glasswood.answers.contributions import PAIR_JOINT, Ledger
from glasswood.answers.paths import all_places, ending
from glasswood.common.arguments import optional_count
from glasswood.errors import GlasswoodError
from glasswood.exports import decision, reasons
from glasswood.exports.blocks import BlockWriter, Figures
from glasswood.exports.expressions import (
    Call,
    Program,
    among,
    array,
    call,
    chain,
    earliest_stage,
    first,
    identifier,
    pick,
)
from glasswood.exports.inputs import Reader, encode_columns, read_in_script
from glasswood.models.additive import Additive
from glasswood.models.blocks import Block, Card, card_of
from glasswood.models.card_frame import point_names
from glasswood.models.factors import Blank, Code, Condition, Threshold
from glasswood.models.model import Model
from glasswood.models.overridden import COMPARISONS, Clause
from glasswood.models.phrases import printable

USUAL_REASONS = 3
MOST_NAMED_BLOCKS = 500
"""Counting each column of points. A name is a column in SQL, so larger sums write their blocks within the total."""


def build(
    model: Model, n_reasons: int | None, read: Reader, *, with_workings: bool = False, figures: Figures | None = None
) -> Program:
    """`figures` says how the points of a model that is one sum are written, if not as numbers.

    `with_workings` adds the outputs `place`, the leaf or rule; `lines`, a sum's rows as [words, points]; and `cells`,
    the encoded columns as [index, value].
    """
    n_reasons = optional_count("The number of reasons", n_reasons, 0, 20)
    return _Builder(model, read, figures or Figures()).program(n_reasons, with_workings)


class _Builder:
    def __init__(self, model: Model, read: Reader, figures: Figures) -> None:
        self._figures = figures
        self._codes = reasons.codes_by_sorting if read is read_in_script else reasons.codes_by_counting
        self._overrides = model.overrides
        self._program = Program(f"{printable(model.learner)} model of {printable(model.target.name)}")
        encode_columns(self._program, model, read)
        self._cells = self._program.cells
        self._writer = BlockWriter(self._program, model, figures)
        self._model = model = model.without_rules
        self._endings = {place: ending(model, place) for place in all_places(model)}
        self._constants = {
            place: model.settled(own.values[None]) for place, own in self._endings.items() if own.values is not None
        }
        self._ledgers = {place: Ledger(model, own) for place, own in self._endings.items() if own.explaining}
        self._sums = {place: self._ledgers[place] for place, own in self._endings.items() if own.sum}
        # The one sum that is the whole model, as a scorecard is.
        self._whole = self._sums.get(0) if isinstance(model.form, Additive) else None
        self._named_blocks = self._name_blocks(self._whole) if self._whole else {}
        self._place = self._find_place()

    def program(self, n_reasons: int | None, with_workings: bool) -> Program:
        model = self._model
        outputs = self._program.outputs
        if n_reasons is None:
            n_reasons = USUAL_REASONS if len(reasons.ranked_names(self._ledgers)) <= reasons.MOST_RANKED else 0

        totals: list[Call] = []
        computed: list[Any] = [0.0] * model.target.n_outputs
        if self._sums:
            sample = next(iter(self._sums.values())).sum  # The leaves of a tree share a link.
            totals = [self._named_total(score) for score in range(len(sample.intercept))]
            computed = decision.chances(self._program, model, sample, totals)
        known = [
            self._by_place({place: float(own[0, index]) for place, own in self._constants.items()}, each)
            for index, each in enumerate(computed)
        ]

        decided: Any = 0
        if model.target.is_numeric:
            outputs["prediction"] = known[0]
        else:
            decided = self._program.name("decided", self._decided(totals, computed))
            outputs["prediction"] = pick(decided, list(enumerate(model.target.classes))[1:], model.target.classes[0])
            outputs |= dict(zip(model.probability_names, known, strict=True))
        if isinstance(model.form, Additive) and model.form.point:
            points = totals or card_of(model, model.form).start.tolist()  # A card may have no block.
            outputs |= dict(zip(point_names(model, model.form), points, strict=True))
        outputs |= {f"reason_{rank + 1}": each for rank, each in enumerate(self._reasons(decided, n_reasons))}
        if self._overrides:
            self._override(n_reasons)
        if with_workings:
            outputs["place"] = self._place
            outputs["lines"] = array(self._workings(totals))
            outputs["cells"] = array([array([index, cell]) for index, cell in self._cells.items()])
        return self._program

    def _name_blocks(self, ledger: Ledger) -> dict[tuple[Block, int], Call]:
        """A name for what each block gives in each column of points, under the block's title."""
        n_scores = len(ledger.card.start)
        if len(ledger.card.parts) * n_scores > MOST_NAMED_BLOCKS:
            return {}
        points = {
            (block, score): self._writer.points(block, score)
            for block in ledger.card.parts
            for score in range(n_scores)
        }
        stage = earliest_stage(tuple(points.values()))  # One for all, so that they are written in the card's order.
        named = {}
        for number, block in enumerate(ledger.card.parts, 1):
            title = PAIR_JOINT.join(self._model.schema.columns[index].name for index in block.columns)
            for score in range(n_scores):
                name = identifier(f"block{number}_{score}" if n_scores > 1 else f"block{number}", title)
                comment = f"{title}, for {ledger.heading(score)}" if n_scores > 1 else title
                named[block, score] = self._program.name(name, points[block, score], comment, stage)
        return named

    def _points(self, block: Block, score: int) -> Any:
        return self._named_blocks.get((block, score)) or self._writer.points(block, score)

    def _total(self, card: Card, score: int) -> Any:
        return chain("+", [self._figures.start(card, score), *(self._points(block, score) for block in card.parts)], 0)

    def _named_total(self, score: int) -> Call:
        sums = {place: self._total(ledger.card, score) for place, ledger in self._sums.items()}
        comment = "The start, plus a row of each block"
        if not self._whole:
            totals = {place: decision.rounded_total(self._sums[place].sum, own) for place, own in sums.items()}
            return self._program.name(f"total{score}", self._by_place(totals, 0.0), comment)
        added = self._program.name(f"sum{score}", sums[0], comment)
        rounded = decision.rounded_total(self._whole.sum, added)
        return added if rounded is added else self._program.name(f"total{score}", rounded)

    def _decided(self, totals: list[Call], chances: list[Any]) -> Any:
        model = self._model
        fixed = {place: int(model.decision.decide(own)[0]) for place, own in self._constants.items()}
        if not self._sums:
            return self._by_place(fixed, 0)
        if self._whole and self._whole.sum.point and len(totals) == 1:
            return decision.by_pass_marks(model, self._whole.sum, totals[0])
        return self._by_place(fixed, decision.by_chances(self._program, model.decision, chances))

    def _workings(self, totals: list[Call]) -> list[Call]:
        if not self._whole:
            return []
        card = self._whole.card
        lines = [(["start"], card.start.tolist())]
        for block in card.parts:
            words = [self._writer.words(axis) for axis in block.axes]
            lines.append((words, [self._points(block, score) for score in range(len(totals))]))
        lines.append((["total"], totals))
        return [array([array(words), array(points)]) for words, points in lines]

    def _override(self, n_reasons: int) -> None:
        """Put each policy rule's answer and reasons before the model's own. Points stay the card's."""
        model = self._model
        outputs = self._program.outputs
        matches = [chain("and", map(self._meets, rule.clauses), True) for rule in self._overrides]
        numbered = ((match, number) for number, match in enumerate(matches, 1))
        deciding = self._program.name("policy_rule", first(numbered, 0))
        stated = model.settled(np.array([rule.outputs for rule in self._overrides]))
        answers = {"prediction": model.answers(stated).tolist()}
        answers |= dict(zip(model.probability_names, stated.T.tolist(), strict=False))
        for rank in range(n_reasons):
            answers[f"reason_{rank + 1}"] = [
                model.schema.names[rule.columns[rank]] if rank < len(rule.columns) else "" for rule in self._overrides
            ]
        outputs |= {name: pick(deciding, enumerate(own, 1), outputs[name]) for name, own in answers.items()}
        outputs["policy_rule"] = deciding

    def _meets(self, clause: Clause) -> Any:
        cell = self._cells[clause.column]
        if not clause.values:
            return call("is_blank" if clause.blank else "is_known", cell)
        if clause.sign in COMPARISONS:
            holds = call(clause.sign, cell, clause.values[0])
        else:
            holds = among(cell, clause.values, negated=clause.sign == "is not")
        return call("or", call("is_blank", cell), holds) if clause.blank else holds

    def _by_place(self, values: dict[int, Any], otherwise: Any) -> Any:
        if len(self._endings) == 1:
            return next(iter(values.values()), otherwise)
        return pick(self._place, values.items(), otherwise)

    def _find_place(self) -> Any:
        """One flat choice among whole paths, since parsers overflow on nested ones."""
        tested = {test.node: test.score for own in self._endings.values() for test in own.tests}
        scores = {
            node: self._program.name(f"test{node}", self._total(card_of(self._model, score), 0))
            for node, score in tested.items()
        }
        paths = []
        for place, own in self._endings.items():
            sides = (call(">" if test.above else "<=", scores[test.node], test.cut) for test in own.tests)
            conditions = (meets(condition, self._cells) for condition in own.conditions)
            paths.append((chain("and", [*conditions, *sides], True), place))
        return self._program.name("place", first(paths[:-1], paths[-1][1]))

    def _reasons(self, decided: Any, count: int) -> list[Any]:
        if not count:
            return []
        names = reasons.ranked_names(self._ledgers)
        if len(names) > reasons.MOST_RANKED:
            raise GlasswoodError(
                f"Reasons can be ranked among {reasons.MOST_RANKED} columns, not {len(names):,}. "
                "Give --reasons 0 (Python: reasons=0)."
            )
        by_place = {place: self._merits(ledger, decided) for place, ledger in self._ledgers.items()}
        merits = []
        for number, (columns, name) in enumerate(names.items(), 1):
            own = {place: found[columns] for place, found in by_place.items() if columns in found}
            comment = (
                "Reasons: how far each block lies from a typical case's, towards the answer" if number == 1 else ""
            )
            merits.append(self._program.name(identifier(f"merit{number}", name), self._by_place(own, 0), comment))
        ranked = self._codes(self._program, list(names.values()), merits, count) if merits else [""] * count

        codes = []
        for rank in range(count):
            on_path = {
                place: self._model.schema.columns[own.columns[rank]].name
                for place, own in self._endings.items()
                if place not in self._ledgers and rank < len(own.columns)
            }
            codes.append(self._by_place(on_path, ranked[rank]))
        return codes

    def _merits(self, ledger: Ledger, decided: Any) -> dict[tuple[int, ...], Call]:
        merits = {}
        for place, item in enumerate(ledger.items):
            scores = range(len(ledger.card.start))
            points = [chain("+", (self._points(block, score) for block in item.blocks), 0) for score in scores]
            merits[item.columns] = reasons.merit(ledger, place, points, decided)
        return merits


def meets(condition: Condition, cells: Mapping[int, Call]) -> Any:
    cell = cells[condition.column]
    if isinstance(condition, Blank):
        return call("is_known" if condition.negated else "is_blank", cell)
    if isinstance(condition, Code):
        return among(cell, [condition.value])
    if isinstance(condition, Threshold):
        holds = call(">" if condition.above else "<=", cell, condition.cut)
        if condition.codes:
            holds = call("and", holds, among(cell, condition.codes, negated=True))
    else:
        holds = among(cell, condition.levels, negated=condition.negated)
    return call("or", call("is_blank", cell), holds) if condition.blank else holds
