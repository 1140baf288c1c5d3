"""From a sum's totals to its chances and its decision, as the model works them out."""

from itertools import pairwise
from typing import Any

from glasswood.answers.marks import Stretch, stretches
from glasswood.data.encoding import level_text
from glasswood.exports.expressions import Call, Program, call, chain, first, rows, short
from glasswood.models.additive import TOTAL_DECIMALS, Additive
from glasswood.models.blocks import direction
from glasswood.models.decision import Decision
from glasswood.models.model import SMALLEST_PROBABILITY, Model

LARGEST_EXPONENT = 500.0
"""PostgreSQL raises an error where other languages give infinity or zero."""


def rounded_total(card: Additive, total: Any) -> Any:
    """As `Additive.totals`. Whatever the order in which a card's slides are added up, they give one total."""
    if not card.point or not card.has_amounts:
        return total
    scale = 10.0**TOTAL_DECIMALS
    return call("/", call("floor", call("+", call("*", call("float", total), scale), 0.5)), scale)


def chances(program: Program, model: Model, total: Additive, totals: list[Call]) -> list[Any]:
    """The model's outputs, from the totals as the card shows them. A number is its one output."""
    sign = direction(model, total)
    scores: list[Any] = [call("float", each if sign > 0 else call("-", 0, each)) for each in totals]
    if total.origin:
        scores = [call("-", score, total.origin) for score in scores]
    if total.point:
        scores = [call("*", score, total.point) for score in scores]
    if total.link == "identity":
        return scores

    scores = [program.name(f"score{index}", score) for index, score in enumerate(scores)]
    if total.scale:
        shares = _ordered_shares(program, model, total, scores)
    elif total.link == "logit":
        shares = [_logistic(scores[0]), _logistic(call("-", 0.0, scores[0]))]
    else:
        shares = _softmax(program, scores)
    kept = 1 - len(shares) * SMALLEST_PROBABILITY
    settled = (call("+", call("*", share, kept), SMALLEST_PROBABILITY) for share in shares)
    return [program.name(f"chance{index}", each) for index, each in enumerate(settled)]


def _exp(power: Any) -> Call:
    ends = [
        (call(">", power, LARGEST_EXPONENT), LARGEST_EXPONENT),
        (call("<=", power, -LARGEST_EXPONENT), -LARGEST_EXPONENT),
    ]
    return call("exp", first(ends, power))


def _logistic(against: Any) -> Call:
    """The chance, from the log-odds against."""
    return call("/", 1.0, call("+", 1.0, _exp(against)))


def _softmax(program: Program, scores: list[Any]) -> list[Call]:
    """All over one divisor, so that classes with equal totals have exactly equal chances."""
    top = program.name("top_score", _of_greatest(scores, scores))
    powers = [program.name(f"power{index}", _exp(call("-", score, top))) for index, score in enumerate(scores)]
    return [call("/", power, chain("+", powers, 1.0)) for power in powers]


def _ordered_shares(program: Program, model: Model, total: Additive, scores: list[Any]) -> list[Any]:
    """As `Scale.chances`."""
    assert total.scale
    cuts = [cut * (total.point or 1) for cut in total.scale.cuts]
    above = [program.name(f"above{at}", _logistic(call("-", cut, scores[0]))) for at, cut in enumerate(cuts)]
    shares: list[Any] = [call("-", low, high) for low, high in pairwise([1.0, *above, 0.0])]
    if model.target.outside:
        inside, *outside = _softmax(program, [0.0, *scores[1:]])
        shares = [*(call("*", share, inside) for share in shares), *outside]
    by_class = dict(zip(model.target.ranked, shares, strict=True))
    return [by_class[index] for index in sorted(by_class)]


def _of_greatest(merits: list[Any], values: list[Any]) -> Any:
    """The value beside the greatest merit. Of several that tie, the first.

    `at_most` is <= to the last bit, even in a spreadsheet.
    """
    beats_later = [
        chain("and", (call("at_most", later, own) for later in merits[index + 1 :]), True)
        for index, own in enumerate(merits[:-1])
    ]
    return first(zip(beats_later, values, strict=False), values[-1])


def by_chances(program: Program, decision: Decision, shares: list[Any]) -> Any:
    """As `Decision.decide`."""
    if decision.cutoff is not None:
        is_reached = call("<=", decision.cutoff, shares[decision.positive])
        return first([(is_reached, decision.positive)], 1 - decision.positive)
    merits = shares
    if decision.costs is not None:
        merits = []
        for index, prices in enumerate(zip(*decision.costs, strict=True)):
            expected = chain("+", (call("*", *pair) for pair in zip(shares, prices, strict=True)), 0.0)
            merits.append(call("-", 0.0, program.name(f"cost{index}", expected)))
    return _of_greatest(merits, list(range(len(merits))))


def by_pass_marks(model: Model, card: Additive, total: Call) -> Any:
    """The decision of a card with one column of points, from its total as shown."""
    found = stretches(model, card)
    if direction(model, card) < 0:
        found = [Stretch(each.decided, -each.high, -each.low) for each in reversed(found)]
    # Either side states a mark, and a whole number reads better.
    tests = [
        call("<", total, short(upper.low)) if upper.low.is_integer() else call("<=", total, short(lower.high))
        for lower, upper in pairwise(found)
    ]
    pairs = zip([*tests, True], found, strict=True)
    return rows([(test, each.decided, level_text(model.target.classes[each.decided])) for test, each in pairs])
