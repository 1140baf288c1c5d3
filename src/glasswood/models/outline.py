"""A readable model laid out in words, as plain data. Text and pages are renderings of it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from glasswood.data.schema import Target
from glasswood.models import phrases
from glasswood.models.additive import Additive, Scale
from glasswood.models.atlas import Patchwork
from glasswood.models.base import apply_link
from glasswood.models.composites import Handover, Stack, Switch, confidence_schema
from glasswood.models.factors import OneOf, Threshold, Value
from glasswood.models.model import Model
from glasswood.models.parts import factors_of, sums_of
from glasswood.models.phrases import BLANK_MARK, BLANK_NOTE, blank_adds, label, percent, printable
from glasswood.models.routes import COLUMN, LEAF
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree

MOST_NAMED_OTHER_LEVELS = 1
PASS_MARK_LOG_ODDS = 15
EXTREME_ODDS = 99
STEPS_TO_DOUBLE = 4
RULES_NOTE = (
    "The first policy rule that matches decides, and the model answers where none does. "
    'A blank meets only a condition that says "blank".'
)


@dataclass(frozen=True)
class Answer:
    """What a constant leaf or a rule gives."""

    text: str
    """The decision, or the number."""
    detail: str
    outputs: np.ndarray
    decided: int | None
    """The position of the decided class."""


@dataclass(frozen=True)
class Sum:
    """An Additive: a row of weights for the start and for each term, under a heading for each score."""

    headings: list[str]
    labels: list[str]
    cells: list[list[str]]
    columns: list[tuple[int, ...]]
    """The columns that each row reads."""


@dataclass(frozen=True)
class Branch:
    """One node of a tree, with the condition that leads to it. The root has no condition."""

    node: int
    parent: int | None
    depth: int
    is_last: bool
    subject: str
    requirement: str
    cases: float
    answer: Answer | None
    score: Sum | None
    """The score that this node tests, or the model in this leaf."""
    is_leaf: bool


def answer(model: Model, values: np.ndarray, cases: float | None = None) -> Answer:
    outputs = model.settled(values[None])
    support = [] if cases is None else [phrases.counted(cases, "case")]
    if model.target.is_numeric:
        return Answer(_amount_text(model, values[0]), ", ".join(support), outputs[0], None)
    decided = int(model.decision.decide(outputs)[0])
    shown = model.decision.positive if len(values) == 2 else decided
    name = label(model.target.classes[shown])
    chance = f"{percent(outputs[0, shown])} {'chance of ' * (not name[:1].isalpha())}{name}"
    return Answer(label(model.target.classes[decided]), ", ".join([chance, *support]), outputs[0], decided)


def _amount_text(model: Model, value: float) -> str:
    """With enough digits to tell apart answers that share a large offset."""
    spread = np.ptp(model.form.values) if isinstance(model.form, Tree | RuleList) else 0
    extra = int(np.log10(abs(value) / spread)) if 0 < spread < abs(value) else 0
    return phrases.rounded(value, min(4 + extra, 15))


def constant_answer(model: Model, additive: Additive) -> Answer:
    return answer(model, additive.outputs(np.empty((0, 1)))[0])


def sum_of(model: Model, additive: Additive) -> Sum:
    return _sum(model, additive, _shared_fills(model), None)


def _sum(model: Model, additive: Additive, noted: dict[int, float], heading: str | None) -> Sum:
    units = np.array([1, *(phrases.term_unit(term, model.schema) for term in additive.terms)])
    weights = np.vstack([additive.intercept, additive.weights]) * units[:, None] * direction(model, additive) + 0.0
    return Sum(
        [heading] if heading else score_names(model, additive),
        ["start", *(phrases.term_text(term, model.schema, noted) for term in additive.terms)],
        [[phrases.signed(weight) for weight in row] for row in weights.tolist()],
        [(), *(tuple(factor.column for factor in term) for term in additive.terms)],
    )


def direction(model: Model, additive: Additive) -> int:
    """Log-odds are stored for the second class and shown for the positive one."""
    if additive.anchor:
        return additive.anchor.direction
    return -1 if additive.link == "logit" and not model.decision.positive else 1


def score_names(model: Model, additive: Additive) -> list[str]:
    classes = [label(each) for each in model.target.classes]
    if additive.scale:
        return ["score", *(classes[index] for index in model.target.outside)]
    if additive.link == "logit":
        return [classes[direction(model, additive) > 0]]
    return classes or [printable(model.target.name)]


def policy_rules(model: Model) -> list[tuple[str, Answer]]:
    """Each rule's conditions, and what it gives."""
    rules = []
    for rule in model.overrides:
        given = replace(answer(model, np.array(rule.outputs)), detail="")
        given = replace(given, text=phrases.exact(rule.outputs[0])) if model.target.is_numeric else given
        rules.append((" and ".join(phrases.clause_text(each, model.schema) for each in rule.clauses), given))
    return rules


def rules_note(model: Model) -> str:
    return RULES_NOTE + " A rule's class gets a chance of all but 100%." * (not model.target.is_numeric)


def cut_points(model: Model) -> list[tuple[str, str]]:
    """Each cut point of an ordered model, and the levels that it parts."""
    if not (isinstance(model.form, Additive) and model.form.scale):
        return []
    names = [label(model.target.classes[index]) for index in model.target.order]
    return [
        (phrases.signed(cut, 6 if model.form.point else 4), f"between {low} and {high}")
        for cut, low, high in zip(model.form.scale.cuts, names, names[1:], strict=False)
    ]


def likeliest_levels(additive: Additive) -> list[tuple[int, float, float]]:
    """The class of each level that is ever the likeliest within the order, and the range of scores where it is.

    With u = exp(score) and c = exp(cut), a level's chance is u (c₊ - c₋) / ((c₊ + u)(c₋ + u)), so a higher level gains
    on a lower one all the way, and the winner only ever moves up.
    """
    scale, point = additive.scale, additive.point or 1
    assert scale
    within = Scale(tuple(range(len(scale.order))), scale.cuts)
    ranks = np.arange(1, len(scale.order))
    low, high = (np.full(len(ranks), end) for end in (scale.cuts[0] * point - 50, scale.cuts[-1] * point + 50))
    for _ in range(64):
        middle = (low + high) / 2
        has_reached = within.chances(middle[:, None], point).argmax(axis=1) >= ranks
        low, high = np.where(has_reached, low, middle), np.where(has_reached, middle, high)
    ends = [-math.inf, *high.tolist(), math.inf]
    return [each for each in zip(scale.order, ends, ends[1:], strict=False) if each[1] < each[2]]


def bands_note(model: Model, additive: Additive) -> str:
    """Which level each score makes the likeliest."""
    said = []
    for index, _, high in likeliest_levels(additive):
        end = high / (additive.point or 1)
        reach = "above that"
        if end < math.inf:
            reach = f"up to {phrases.rounded(math.floor(end + 1e-9) if additive.point else end)}"
        said.append(f"{label(model.target.classes[index])} {reach}")
    return f"By the score, the likeliest level{' within the order' * bool(model.target.outside)} is {'; '.join(said)}."


def points_table(model: Model) -> list[tuple[str, str]]:
    """Each total of points and the chance that it gives, for a two-class model in points."""
    form = model.form
    if not (isinstance(form, Additive) and form.point and form.link == "logit" and form.terms):
        return []
    step = max(math.floor(math.log(2) / form.point / STEPS_TO_DOUBLE + 1e-9), 1)
    base, even = (round(form.anchor.total), form.anchor.even(form.point)) if form.anchor else (0, 0.0)
    reach = math.log(EXTREME_ODDS) / form.point
    first, last = math.floor((even - reach - base) / step), math.ceil((even + reach - base) / step)
    totals = base + step * np.arange(min(first, 0), max(last, 0) + 1)
    chances = apply_link((totals[:, None] - even) * form.point, "logit")[:, 1]
    rows = [(phrases.signed(total), percent(chance)) for total, chance in zip(totals.tolist(), chances, strict=True)]
    return [("less", f"<{rows[0][1]}"), *rows, ("more", f">{rows[-1][1]}")]


def _shared_fills(model: Model) -> dict[int, float]:
    """What a blank counts as, for each column where it adds something and all lines agree."""
    factors = factors_of(model.form)
    fills: dict[int, set[float]] = {
        each.column: set() for each in factors if isinstance(each, Value) and blank_adds(each)
    }
    for factor in factors:
        if isinstance(factor, Value) and factor.column in fills:
            fills[factor.column].add(factor.fill)
    return {column: own.pop() for column, own in fills.items() if len(own) == 1}


def branches(model: Model, answers: Mapping[int, Answer] | None = None) -> Iterator[Branch]:
    """Every node, in reading order. `answers` stand in for some leaves' own."""
    tree = model.form
    assert isinstance(tree, Tree)
    noted = _shared_fills(model)
    waiting: list[tuple[int, int | None, int, bool, str, str]] = [(0, None, 0, True, "", "")]
    while waiting:
        node, parent, depth, is_last, subject, requirement = waiting.pop()
        is_leaf = tree.routes.nodes[node, COLUMN] == LEAF
        additive = (tree.leaf_models if is_leaf else tree.scores).get(node)
        score = None if additive is None else _sum(model, additive, noted, None if is_leaf else "score")
        given = None
        if is_leaf and score is None:
            given = (answers or {}).get(node) or answer(model, tree.values[node], tree.cases[node])
        yield Branch(node, parent, depth, is_last, subject, requirement, tree.cases[node], given, score, is_leaf)
        if not is_leaf:
            children = tree.routes.children(node)
            subject, requirements = _test_words(model, tree, node)
            waiting += [
                (child, node, depth + 1, child == children[-1], subject, words)
                for child, words in reversed(list(zip(children, requirements, strict=True)))
            ]


def _test_words(model: Model, tree: Tree, node: int) -> tuple[str, list[str]]:
    if node in tree.scores:
        return "score", [f"{sign} {phrases.exact(float(tree.routes.thresholds[node]))}" for sign in "≤>"]
    column, words = model.schema.columns[tree.routes.nodes[node, COLUMN]], []
    for branch in range(len(tree.routes.children(node))):
        condition = tree.routes.condition(node, branch)
        words.append(phrases.requirement(condition, column))
        if isinstance(condition, OneOf) and condition.negated and len(condition.levels) > 1:
            rest = []
            if len(column.levels) - len(condition.levels) <= MOST_NAMED_OTHER_LEVELS:
                rest = [
                    phrases.level(column, each) for each in range(len(column.levels)) if each not in condition.levels
                ]
            words[-1] = f"is {phrases.either([*rest, 'anything else'])}" + f" {BLANK_MARK}" * condition.blank
    return phrases.subject(column), words


def rule_texts(model: Model, rules: RuleList) -> list[tuple[str, Answer]]:
    texts = []
    for rule, values, covered in zip(rules.rules, rules.values, rules.covered, strict=True):
        given = answer(model, values)
        record = f"right for {phrases.rounded(covered[given.decided], 6)} of {phrases.counted(covered.sum(), 'case')}"
        texts.append((phrases.term_text(rule, model.schema), replace(given, detail=f"{given.detail}; {record}")))
    return texts


def skeleton(model: Model) -> tuple[Model, dict[int, Answer]] | None:
    """The tree that routes a black box's rows, as a model, and the words for the leaves that pass them on."""
    form = model.form
    if isinstance(form, Handover):
        asking = {
            leaf: Answer(
                "ask the nearest neighbours", phrases.counted(form.tree.cases[leaf], "case"), np.empty(0), None
            )
            for leaf in form.handed
        }
        return Model(model.learner, model.schema, model.target, form.tree, model.decision), asking
    if not isinstance(form, Switch):
        return None
    trusted = {
        node: Answer(
            f"trust {printable(form.names[shares.argmax()])}",
            f"right for {percent(shares.max())} of {phrases.counted(cases, 'held-out case')}",
            shares,
            None,
        )
        for node, (shares, cases) in enumerate(zip(form.chooser.values, form.chooser.cases, strict=True))
    }
    return Model(model.learner, confidence_schema(form.names), Target("trusted", form.names), form.chooser), trusted


def black_box_text(model: Model) -> str:
    form, used = model.form, ", ".join(map(printable, model.columns_))
    blend = ""
    if isinstance(form, Stack):
        parts = [
            f"{printable(name)} {weights.mean():.2f}" for name, weights in zip(form.names, form.weights, strict=True)
        ]
        blend = f" It blends, with these mean weights: {', '.join(parts)}."
    if isinstance(form, Patchwork):
        fitted = f"{sum(map(bool, form.local)):,} of {phrases.counted(len(form.local), 'node')}"
        blend = f" It blends a global {printable(form.base)} model with local ones in {fitted}."
    return f"A black box, which cannot be read{' whole' * bool(skeleton(model))}.{blend} It uses: {used}."


def notes(model: Model) -> list[str]:
    """How to read the model, and what it does with blanks, new levels and probabilities."""
    form = model.form
    additives = sums_of(form)
    may_be_blank = {index for index in form.columns if not model.schema.columns[index].word}
    factors = [factor for factor in factors_of(form) if factor.column in may_be_blank]
    kinds = {model.schema.columns[index].kind for index in may_be_blank}
    said = [_link_note(model, additive) for additive in additives[:1]]
    said += [bands_note(model, additive) for additive in additives if additive.scale]
    if isinstance(form, Tree) and form.scores:
        said.append("A score is the sum printed above the branches that test it.")
    if isinstance(form, RuleList):
        said.append("The first rule that matches decides.")
    if may_be_blank & set(form.routes.columns if isinstance(form, Tree) else ()) or any(
        getattr(factor, "blank", False) for factor in factors
    ):
        said.append(BLANK_NOTE)
    if any(isinstance(factor, Threshold | OneOf) and not factor.blank for factor in factors):
        said.append(f"A blank meets no {'other ' * (BLANK_NOTE in said)}condition on its value.")
    if fills := _shared_fills(model):
        named = ((model.schema.columns[index], fill) for index, fill in fills.items())
        listed = "; ".join(f"{printable(column.name)} {phrases.amount(column, fill)}" for column, fill in named)
        said.append(f'In an "each" line, a blank counts as: {listed}.')
    if any(isinstance(factor, Value) and factor.column not in fills for factor in factors):
        said.append(f'{"Any other" if fills else "A"} blank adds nothing to an "each" line, unless the line says so.')
    if form.readable and "category" in kinds:
        said.append("A new level is none of those named.")
    if form.readable and "ordered" in kinds:
        orders = [model.schema.columns[index] for index in sorted(form.columns)]
        said += [
            f"Order of {printable(column.name)}: {' < '.join(map(printable, column.levels))}."
            for column in orders
            if column.kind == "ordered"
        ]
        said.append("A level outside its column's order counts as blank.")
    if any(weight != phrases.significant(weight) for additive in additives for weight in additive.weights.flat):
        said.append("Weights are shown to four significant digits.")
    return said + _derived_notes(model) + _decision_notes(model) + _pass_mark(model)


def _derived_notes(model: Model) -> list[str]:
    hows = {derived.how for index in model.form.columns if (derived := model.schema.columns[index].derived)}
    said = {
        "A text mentions a word if it holds it whole, in any case; a blank mentions nothing.": "word" in hows,
        "Sentiment is VADER's score, from -1 to 1.": "sentiment" in hows,
        "A logarithm or power that is not defined counts as blank.": not hows.isdisjoint(["log", "log1p", "power"]),
    }
    return [note for note, applies in said.items() if applies and model.form.readable]


def _link_note(model: Model, additive: Additive) -> str:
    name = score_names(model, additive)[0]
    if additive.link == "identity":
        worth = f" Each point is worth {phrases.exact(additive.point)} of {name}." if additive.point else ""
        return f"Add up the lines that apply.{worth}"
    doubling = phrases.rounded(math.log(2) / additive.point, 12) if additive.point else ""
    odds, anchor = f"2^(total / {doubling})" if doubling else "exp(total)", additive.anchor
    if additive.scale:
        above = f"2^((score - cut point) / {doubling})" if doubling else "exp(score - cut point)"
        note = f"Add up the lines that apply. The odds of a level above a cut point are {above} to 1."
        if anchor:
            note += f" A score of {phrases.exact(anchor.total)} is {phrases.exact(anchor.odds)} to 1 at the first cut."
        if others := score_names(model, additive)[1:]:
            note += (
                f" This holds within the order. The odds of {phrases.either(others)} against all of those "
                f"are {odds} to 1, by the total under that heading."
            )
        return note
    if anchor:
        return (
            f"Add up the lines that apply. At a total of {phrases.exact(anchor.total)} the odds of {name} are "
            f"{phrases.exact(anchor.odds)} to 1, and every {doubling} points more double them."
        )
    if additive.link == "softmax":
        return f"Add up the lines that apply for each class. Chances are in proportion to {odds}."
    return f"Add up the lines that apply. The odds of {name} are {odds} to 1, so a total of 0 is an even chance."


def _pass_mark(model: Model) -> list[str]:
    """A cut-off or costs as a total of points."""
    form, decision = model.form, model.decision
    if not points_table(model) or (decision.cutoff is None and decision.costs is None):
        return []
    assert isinstance(form, Additive) and form.point
    even, reach = form.anchor.even(form.point) if form.anchor else 0.0, math.ceil(PASS_MARK_LOG_ODDS / form.point)
    totals = round(even) + np.arange(-reach, reach + 1)
    chances = apply_link(direction(model, form) * (totals[:, None] - even) * form.point, "logit")
    is_chosen = decision.decide(model.settled(chances)) == decision.positive
    if is_chosen[0] or not is_chosen[-1]:
        return []
    return [f"In whole points, that is {score_names(model, form)[0]} from a total of {totals[is_chosen.argmax()]:,}."]


def _decision_notes(model: Model) -> list[str]:
    decision, classes = model.decision, [label(each) for each in model.target.classes]
    if decision.cutoff is not None:
        chosen, other = classes[decision.positive], classes[1 - decision.positive]
        return [f"Decides {chosen} when its chance is {phrases.exact(decision.cutoff)} or more, otherwise {other}."]
    if decision.costs is not None:
        prices = [
            f"{phrases.exact(price)} for deciding {classes[decided]} when it is {classes[actual]}"
            for actual, row in enumerate(decision.costs)
            for decided, price in enumerate(row)
            if price != (actual != decided) or (len(classes) == 2 and price)
        ]
        rest = ["1 for any other error"] * (len(classes) > 2)
        return [f"Decides for the lowest expected cost: {'; '.join(prices + rest)}."]
    tie = f", and for {classes[0]} at a tie" if len(classes) == 2 and getattr(model.form, "point", None) else ""
    return [f"Decides for the most probable class{tie}."] if len(classes) > 1 else []
