"""A readable model as expressions."""

from typing import Any

import numpy as np

from glasswood.answers.contributions import pointers, speakers, typical_factors
from glasswood.answers.paths import Ending, all_places, ending
from glasswood.common.arguments import optional_count
from glasswood.errors import GlasswoodError
from glasswood.exports.expressions import Call, Program, among, call, chain, first, pick
from glasswood.exports.inputs import encoded_columns
from glasswood.models.additive import Additive, Scale
from glasswood.models.factors import Blank, Condition, Factor, Term, Threshold, Value
from glasswood.models.model import SMALLEST_PROBABILITY, Model
from glasswood.models.outline import direction
from glasswood.models.overridden import COMPARISONS, Clause
from glasswood.models.phrases import printable

MOST_RANKED_COLUMNS = 100
USUAL_REASONS = 3
LARGEST_EXPONENT = 500.0


def build(model: Model, n_reasons: int | None, *, with_workings: bool = False, reads_text: bool = True) -> Program:
    """`with_workings` adds the outputs `place`, the leaf or rule, and `line_1` onwards for a sum."""
    n_reasons = optional_count("The number of reasons", n_reasons, 0, 20)
    return _Builder(model, reads_text).program(n_reasons, with_workings)


def _shares_of(scores: list[Any]) -> list[Call]:
    """The softmax, in a form that cannot overflow."""

    def odds(gap: Call) -> Call:
        ends = [
            (call(">", gap, LARGEST_EXPONENT), LARGEST_EXPONENT),
            (call("<=", gap, -LARGEST_EXPONENT), -LARGEST_EXPONENT),
        ]
        return call("exp", first(ends, gap))

    rivals = [
        [odds(call("-", other, own)) for at, other in enumerate(scores) if at != index]
        for index, own in enumerate(scores)
    ]
    return [call("/", 1.0, chain("+", [1.0, *each], 1.0)) for each in rivals]


def _rank(index: int, merits: dict[int, Call]) -> Any:
    """How many columns come before this one. Of two that tie, the earlier does."""
    own, rivals = merits[index], (each for each in merits.items() if each[0] != index)
    is_ahead = (call("<=", own, merit) if other < index else call(">", merit, own) for other, merit in rivals)
    return chain("+", (first([(each, 1)], 0) for each in is_ahead), 0)


class _Builder:
    def __init__(self, model: Model, reads_text: bool) -> None:
        self._overrides = model.overrides
        self._program = Program(f"{printable(model.learner)} model of {printable(model.target.name)}")
        self._cells = encoded_columns(self._program, model, reads_text=reads_text)
        self._model = model = model.without_rules
        self._endings = {place: ending(model, place) for place in all_places(model)}
        self._constants = {
            place: model.settled(own.values[None]) for place, own in self._endings.items() if own.values is not None
        }
        self._sums = {place: own.sum for place, own in self._endings.items() if own.sum}
        self._place = self._find_place()

    def program(self, n_reasons: int | None, with_workings: bool) -> Program:
        if n_reasons is None:
            n_reasons = USUAL_REASONS if len(self._ranked_columns()) <= MOST_RANKED_COLUMNS else 0
        model, outputs, name = self._model, self._program.outputs, self._program.name
        computed, totals = self._computed_outputs()
        known = [
            self._by_place({place: float(own[0, index]) for place, own in self._constants.items()}, each)
            for index, each in enumerate(computed)
        ]
        decided: Any = 0
        if model.target.is_numeric:
            outputs["prediction"] = known[0]
        else:
            fixed = {place: int(model.decision.decide(own)[0]) for place, own in self._constants.items()}
            decided = name("decided", self._by_place(fixed, self._decision(computed) if self._sums else 0))
            outputs["prediction"] = pick(decided, list(enumerate(model.target.classes))[1:], model.target.classes[0])
            outputs |= dict(zip(model.probability_names, known, strict=True))
        form = model.form
        if isinstance(form, Additive) and form.point and form.terms:
            names = (
                [each.replace("probability", "points", 1) for each in model.probability_names]
                if len(totals) > 1
                else ["points"]
            )
            if form.scale:
                names = ["points", *(names[index] for index in model.target.outside)]
            is_turned = direction(model, form) < 0
            outputs |= {
                each: call("-", 0.0, total) if is_turned else total for each, total in zip(names, totals, strict=True)
            }
        outputs |= {f"reason_{rank + 1}": each for rank, each in enumerate(self._reasons(decided, n_reasons))}
        if self._overrides:
            self._override(n_reasons)
        if with_workings:
            outputs["place"] = self._place
            outputs |= {
                f"line_{index}": self._term(term, 1.0) for index, term in enumerate(getattr(form, "terms", ()), 1)
            }
        return self._program

    def _override(self, n_reasons: int) -> None:
        """Put each policy rule's answer and reasons before the model's own. Points stay the card's."""
        model, outputs, rules = self._model, self._program.outputs, list(enumerate(self._overrides, 1))
        matches = [(chain("and", map(self._meets, rule.clauses), True), number) for number, rule in rules]
        deciding = self._program.name("policy_rule", first(matches, 0))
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
        cell, values = self._cells[clause.column], clause.values
        if not values:
            return call("is_blank" if clause.blank else "is_known", cell)
        if clause.sign in COMPARISONS:
            holds = call(clause.sign, cell, values[0])
        else:
            holds = among(cell, values, negated=clause.sign == "is not")
        return call("or", call("is_blank", cell), holds) if clause.blank else holds

    def _by_place(self, values: dict[int, Any], otherwise: Any) -> Any:
        if len(self._endings) == 1:
            return next(iter(values.values()), otherwise)
        return pick(self._place, values.items(), otherwise)

    def _find_place(self) -> Any:
        """One flat choice among whole paths, since parsers overflow on nested ones."""
        tested = {test.node: test.score for own in self._endings.values() for test in own.tests}
        scores = {node: self._program.name(f"test{node}", self._total(score, 0)) for node, score in tested.items()}
        paths = []
        for place, own in self._endings.items():
            sides = (call(">" if test.above else "<=", scores[test.node], test.cut) for test in own.tests)
            paths.append((chain("and", [*map(self._holds, own.conditions), *sides], True), place))
        return self._program.name("place", first(paths[:-1], paths[-1][1]))

    def _holds(self, condition: Condition) -> Any:
        cell = self._cells[condition.column]
        if isinstance(condition, Blank):
            return call("is_known" if condition.negated else "is_blank", cell)
        if isinstance(condition, Threshold):
            holds = call(">" if condition.above else "<=", cell, condition.cut)
        else:
            holds = among(cell, condition.levels, negated=condition.negated)
        return call("or", call("is_blank", cell), holds) if condition.blank else holds

    def _factor(self, factor: Factor) -> Any:
        if not isinstance(factor, Value):
            return first([(self._holds(factor), 1.0)], 0.0)
        cell, low, high = self._cells[factor.column], factor.low, factor.high
        ends = [
            (call(sign, cell, end), end - factor.centre) for sign, end in (("<=", low), (">", high)) if end is not None
        ]
        filled = float(np.clip(factor.fill, -np.inf if low is None else low, high)) - factor.centre
        return first([(call("is_blank", cell), filled), *ends], call("-", cell, factor.centre))

    def _term(self, term: Term, weight: float) -> Any:
        if not any(isinstance(factor, Value) for factor in term):
            return first([(chain("and", map(self._holds, term), True), weight)], 0.0)  # type: ignore[arg-type]
        return call("*", weight, chain("*", map(self._factor, term), 1.0))

    def _total(self, total: Additive, score: int) -> Any:
        weighted = zip(total.terms, total.weights[:, score].tolist(), strict=True)
        return chain(
            "+",
            [float(total.intercept[score]), *(self._term(term, weight) for term, weight in weighted if weight)],
            0.0,
        )

    def _computed_outputs(self) -> tuple[list[Any], list[Call]]:
        """The outputs where a sum answers, and the totals behind them."""
        n_outputs, name = self._model.target.n_outputs, self._program.name
        if not self._sums:
            return [0.0] * n_outputs, []
        sample = next(iter(self._sums.values()))
        totals = [
            name(
                f"total{score}",
                self._by_place({place: self._total(own, score) for place, own in self._sums.items()}, 0.0),
            )
            for score in range(len(sample.intercept))
        ]
        scores = [call("-", total, sample.origin) if sample.origin else total for total in totals]
        scores = [call("*", score, sample.point) if sample.point else score for score in scores]
        if sample.link == "identity":
            return list(scores), totals
        if sample.scale:
            shares = self._ordered_shares(sample.scale, sample.point or 1, scores)
        else:
            shares = _shares_of([0.0, *scores] if sample.link == "logit" else scores)
        settled = (
            call("+", call("*", each, 1 - n_outputs * SMALLEST_PROBABILITY), SMALLEST_PROBABILITY) for each in shares
        )
        return [name(f"chance{index}", each) for index, each in enumerate(settled)], totals

    def _ordered_shares(self, scale: Scale, point: float, scores: list[Call]) -> list[Any]:
        """As `Scale.chances`."""
        name, (inside, *outside) = self._program.name, _shares_of([0.0, *scores[1:]])
        above = [name(f"above{at}", _shares_of([scores[0], cut * point])[0]) for at, cut in enumerate(scale.cuts)]
        within = [call("-", low, high) for low, high in zip([1.0, *above], [*above, 0.0], strict=True)]
        if outside:
            within = [call("*", each, name("inside", inside)) for each in within]
        shares = dict(zip(self._model.target.ranked, [*within, *outside], strict=True))
        return [shares[index] for index in sorted(shares)]

    def _decision(self, chances: list[Any]) -> Any:
        decision = self._model.decision
        if decision.cutoff is not None:
            return first(
                [(call("<=", decision.cutoff, chances[decision.positive]), decision.positive)], 1 - decision.positive
            )
        losses = [call("-", 0.0, chance) for chance in chances]
        if decision.costs is not None:
            losses = [
                self._program.name(
                    f"cost{index}", chain("+", (call("*", *pair) for pair in zip(chances, prices, strict=True)), 0.0)
                )
                for index, prices in enumerate(zip(*decision.costs, strict=True))
            ]
        is_least = [
            chain("and", (call("<=", own, later) for later in losses[index + 1 :]), True)
            for index, own in enumerate(losses[:-1])
        ]
        return first(((each, index) for index, each in enumerate(is_least)), len(losses) - 1)

    def _ranked_columns(self) -> list[int]:
        sums = [total for own in self._endings.values() if (total := own.explaining)]
        return speakers(self._model, (index for total in sums for index in total.columns))

    def _reasons(self, decided: Any, count: int) -> list[Any]:
        names = self._model.schema.names
        summed = {place: own for place, own in self._endings.items() if own.explaining}
        columns = self._ranked_columns() if count else []
        if len(columns) > MOST_RANKED_COLUMNS:
            raise GlasswoodError(
                f"Reasons can be ranked among {MOST_RANKED_COLUMNS} columns, not {len(columns):,}. "
                "Give --reasons 0 (Python: reasons=0)."
            )
        shares = {place: self._shares(own, decided) for place, own in summed.items()} if count else {}
        merits = {
            index: self._program.name(
                f"share{index}",
                self._by_place({place: own[index] for place, own in shares.items() if index in own}, 0.0),
            )
            for index in columns
        }
        ranks = {index: self._program.name(f"rank{index}", _rank(index, merits)) for index in merits}
        reasons = []
        for rank in range(count):
            leads = {at: call("and", among(ranks[at], [rank]), call(">", merits[at], 0.0)) for at in columns}
            on_path = {
                place: names[own.columns[rank]]
                for place, own in self._endings.items()
                if place not in summed and rank < len(own.columns)
            }
            reasons.append(self._by_place(on_path, first(((leads[at], names[at]) for at in columns), "")))
        return reasons

    def _shares(self, own: Ending, decided: Any) -> dict[int, Any]:
        """As `contributions`, towards the decided class."""
        total = own.explaining
        assert total
        towards, parts = total.weights @ pointers(self._model, own).T, dict[int, list[Any]]()
        for term, weights, usual in zip(
            total.terms, towards.tolist(), typical_factors(self._model, total), strict=True
        ):
            weight = weights[0] if len(set(weights)) == 1 else pick(decided, list(enumerate(weights))[1:], weights[0])
            for side, factor in enumerate(term):
                partner = (
                    [call("/", call("+", self._factor(term[1 - side]), usual[1 - side]), 2.0)] if len(term) == 2 else []
                )
                parts.setdefault(self._model.inputs.speaker(factor.column), []).append(
                    call("*", call("-", self._factor(factor), usual[side]), *partner, weight)
                )
        sums = {index: chain("+", each, 0.0) for index, each in parts.items()}
        return {index: call("abs", each) for index, each in sums.items()} if self._model.target.is_numeric else sums
