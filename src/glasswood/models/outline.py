"""A readable model laid out in words, as plain data. Text and pages are renderings of it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from glasswood.data.schema import Column, Target
from glasswood.models import phrases
from glasswood.models.additive import Additive, Scale
from glasswood.models.atlas import Patchwork
from glasswood.models.blocks import headed_class
from glasswood.models.composites import Handover, Stack, Switch, confidence_schema
from glasswood.models.decision import Decision
from glasswood.models.factors import Condition, OneOf
from glasswood.models.phrases import BLANK_MARK, label, percent, printable
from glasswood.models.routes import COLUMN, LEAF
from glasswood.models.rules import RuleList
from glasswood.models.sheet import Sheet, sheet_of
from glasswood.models.totals import has_whole_totals
from glasswood.models.tree import Tree

if TYPE_CHECKING:
    from glasswood.models.model import Model

MOST_NAMED_OTHER_LEVELS = 1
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
    score: Sheet | None
    """The score that this node tests, or the model in this leaf."""
    is_leaf: bool


def title(model: "Model") -> str:
    return f"{printable(model.learner)} model of {printable(model.target.name)}, size {model.size_:,}"


def answer(model: "Model", values: np.ndarray, cases: float | None = None) -> Answer:
    outputs = model.settled(values[None])
    support = [] if cases is None else [phrases.counted(cases, "case")]
    if model.target.is_numeric:
        return Answer(_amount_text(model, values[0]), ", ".join(support), outputs[0], None)
    decided = int(model.decision.decide(outputs)[0])
    shown = model.decision.positive if len(values) == 2 else decided
    name = label(model.target.classes[shown])
    chance = f"{percent(outputs[0, shown])} {'chance of ' * (not name[:1].isalpha())}{name}"
    return Answer(label(model.target.classes[decided]), ", ".join([chance, *support]), outputs[0], decided)


def _amount_text(model: "Model", value: float) -> str:
    """With enough digits to tell apart answers that share a large offset."""
    spread = np.ptp(model.form.values) if isinstance(model.form, Tree | RuleList) else 0
    extra = int(np.log10(abs(value) / spread)) if 0 < spread < abs(value) else 0
    return phrases.rounded(value, min(4 + extra, 15))


def constant_answer(model: "Model", additive: Additive) -> Answer:
    return answer(model, additive.outputs(np.empty((0, 1)))[0])


def score_names(model: "Model", additive: Additive) -> list[str]:
    classes = [label(each) for each in model.target.classes]
    if additive.scale:
        return ["score", *(classes[index] for index in model.target.outside)]
    if additive.link == "logit":
        return [classes[headed_class(model, additive)]]
    return classes or [printable(model.target.name)]


def sum_sheet(model: "Model", additive: Additive, node: int = 0) -> Sheet:
    """For the model's one sum, or for that in a leaf."""
    names = score_names(model, additive)
    return sheet_of(model, additive, model.tallies.get(node), names if len(names) > 1 else ["points"])


def policy_rules(model: "Model") -> list[tuple[str, Answer]]:
    """Each rule's conditions, and what it gives."""
    rules = []
    for rule in model.overrides:
        given = replace(answer(model, np.array(rule.outputs)), detail="")
        given = replace(given, text=phrases.exact(rule.outputs[0])) if model.target.is_numeric else given
        rules.append((" and ".join(phrases.clause_text(each, model.schema) for each in rule.clauses), given))
    return rules


def rules_note(model: "Model") -> str:
    return RULES_NOTE + " A rule's class gets a chance of all but 100%." * (not model.target.is_numeric)


def cut_points(model: "Model") -> list[tuple[str, str]]:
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


def bands_note(model: "Model", additive: Additive) -> str:
    """Which level each score makes the likeliest."""
    said = []
    digits = 6 if additive.point else 4
    for index, _, high in likeliest_levels(additive):
        end = high / (additive.point or 1)
        reach = "above that"
        if end < math.inf:
            reach = f"up to {phrases.rounded(math.floor(end + 1e-9) if has_whole_totals(additive) else end, digits)}"
        said.append(f"{label(model.target.classes[index])} {reach}")
    return f"By the score, the likeliest level{' within the order' * bool(model.target.outside)} is {'; '.join(said)}."


def branches(model: "Model", answers: Mapping[int, Answer] | None = None) -> Iterator[Branch]:
    """Every node, in reading order. `answers` stand in for some leaves' own."""
    tree = model.form
    assert isinstance(tree, Tree)
    waiting: list[tuple[int, int | None, int, bool, str, str]] = [(0, None, 0, True, "", "")]
    while waiting:
        node, parent, depth, is_last, subject, requirement = waiting.pop()
        is_leaf = tree.routes.nodes[node, COLUMN] == LEAF
        score = None
        if node in tree.leaf_models:
            score = sum_sheet(model, tree.leaf_models[node], node)
        elif node in tree.scores:
            score = sheet_of(model, tree.scores[node], None, ["score"])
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


def _test_words(model: "Model", tree: Tree, node: int) -> tuple[str, list[str]]:
    if node in tree.scores:
        return "score", [f"{sign} {phrases.exact(float(tree.routes.thresholds[node]))}" for sign in "≤>"]
    index = int(tree.routes.nodes[node, COLUMN])
    column = model.schema.columns[index]
    words = []
    for branch in range(len(tree.routes.children(node))):
        condition = tree.routes.condition(node, branch)
        if _is_the_other_of_two(condition, column):
            assert isinstance(condition, OneOf)
            condition = OneOf(index, (1 - condition.levels[0],), blank=True)
        words.append(phrases.requirement(condition, column, model.profiles.get(index)))
        if isinstance(condition, OneOf) and condition.negated and len(condition.levels) > 1:
            rest = []
            if len(column.levels) - len(condition.levels) <= MOST_NAMED_OTHER_LEVELS:
                rest = [
                    phrases.level(column, each) for each in range(len(column.levels)) if each not in condition.levels
                ]
            words[-1] = f"is {phrases.either([*rest, 'anything else'])}" + f" {BLANK_MARK}" * condition.blank
    return phrases.subject(column), words


def _is_the_other_of_two(condition: Condition, column: Column) -> bool:
    """Then "is not no" can read "is yes", since the notes send a new level where they send a blank."""
    if not isinstance(condition, OneOf) or len(column.levels) != 2:
        return False
    return condition.negated and condition.blank and len(condition.levels) == 1


def rule_texts(model: "Model", rules: RuleList) -> list[tuple[str, Answer]]:
    texts = []
    for rule, values, covered in zip(rules.rules, rules.values, rules.covered, strict=True):
        given = answer(model, values)
        record = f"right for {phrases.rounded(covered[given.decided], 6)} of {phrases.counted(covered.sum(), 'case')}"
        conditions = [phrases.condition_text(each, model.schema, model.profiles.get(each.column)) for each in rule]
        texts.append((" and ".join(conditions), replace(given, detail=f"{given.detail}; {record}")))
    return texts


def skeleton(model: "Model") -> "tuple[Model, dict[int, Answer]] | None":
    """The tree that routes a black box's rows, as a model, and the words for the leaves that pass them on."""
    form = model.form
    if isinstance(form, Handover):
        asking = {
            leaf: Answer(
                "ask the nearest neighbours", phrases.counted(form.tree.cases[leaf], "case"), np.empty(0), None
            )
            for leaf in form.handed
        }
        return model.part(model.schema, model.target, form.tree, model.decision), asking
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
    return model.part(confidence_schema(form.names), Target("trusted", form.names), form.chooser, Decision()), trusted


def black_box_text(model: "Model") -> str:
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
