"""Why a model gave one case its answer, in sentences."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.answers.contributions import Ledger, typical_case
from glasswood.answers.paths import Ending, decisions, ending, places, range_text
from glasswood.answers.rows import fact_text, points_number, value_text
from glasswood.answers.shapley import require_affordable, shapley_values
from glasswood.data.encoding import level_text
from glasswood.errors import GlasswoodError
from glasswood.models import outline, phrases
from glasswood.models.blocks import direction
from glasswood.models.model import Model
from glasswood.models.phrases import counted, label, printable, signed
from glasswood.models.rules import RuleList

MOST_SHOWN = 12
"""Further lines of a sum are shown as one, so that an explanation fits a screen."""


@dataclass(frozen=True)
class Reason:
    column: str
    """For a grid, both columns: "amount, with account"."""
    text: str
    contribution: float | None = None
    """To the score, against the typical case. None for a condition on the path."""
    points: float | None = None
    """What the card's row gives. None where there is no card."""


@dataclass(frozen=True, repr=False)
class Explanation:
    prediction: Any
    probabilities: dict[str, float]
    headline: str
    reasons: list[Reason]
    """The path's conditions, then the contributions, each from the weightiest down."""
    cases: float | None = None
    """The training cases that took the same path or rule."""
    score_name: str | None = None
    typical_score: float | None = None
    score: float | None = None
    """`typical_score` plus the contributions. On a card, also `start` plus the points."""
    is_estimate: bool = False
    path_text: str = ""
    rule: int | None = None
    """The number, from 1, of the policy rule that decided."""
    start: float | None = None
    """The card's own, before any row is added."""
    workings: list[tuple[str, str]] = field(default_factory=list)
    """The lines that add up to the score, as printed: an amount, and what it is for."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        lines = [self.headline, *filter(None, [self.path_text])]
        lines += [f"- {reason.text}" for reason in self.reasons if reason.contribution is None]
        if self.workings:
            hedge = " (the shares are estimates)" if self.is_estimate else ""
            width = max(len(amount) for amount, _ in self.workings)
            lines.append(f"How the {self.score_name} adds up{hedge}:")
            lines += [f"  {amount:>{width}}  {words}" for amount, words in self.workings]
        return "\n".join(lines)


def one_case(model: Model, case: Any) -> tuple[pd.DataFrame, np.ndarray]:
    frame = model.aligned(case)
    panel = model.panel
    if panel and len(frame) > 1 and panel.group in frame and frame[panel.group].nunique() == 1:
        frame = frame.iloc[[int(panel.periods(frame).argmax())]]
    if len(frame) != 1:
        history = ", or one unit's history" if panel else ""
        raise GlasswoodError(
            f"The case has {len(frame):,} rows. Give one: a one-row frame, a Series or a dict{history}."
        )
    return frame, model.inputs.matrix(frame)


def answer_text(model: Model, outputs: np.ndarray) -> str:
    """For outputs that are already settled."""
    if model.target.is_numeric:
        return phrases.rounded(outputs[0], 6)
    decided = int(model.decision.decide(outputs[None])[0])
    return f"{label(model.target.classes[decided])} (chance {phrases.percent(outputs[decided])})"


def explanation(model: Model, matrix: np.ndarray) -> Explanation:
    """For one encoded case."""
    outputs = model.encoded_outputs(matrix)
    answer = Explanation(
        prediction=model.answers(outputs).tolist()[0],
        probabilities=dict(zip(map(level_text, model.target.classes), outputs[0].tolist(), strict=False)),
        headline=f"The model's answer for {printable(model.target.name)} is {answer_text(model, outputs[0])}.",
        reasons=[],
        path_text="No policy rule matches." if model.overrides else "",
    )
    if number := int(model.deciding_rules(matrix)[0]):
        return _by_rule(answer, model, matrix, number)

    model = model.without_rules
    decided = int(decisions(model, matrix)[0])
    if not model.form.readable:
        return _by_shapley_values(answer, model, matrix, decided)

    place = int(places(model, matrix)[0])
    own = ending(model, place)
    columns = model.schema.columns
    answer = replace(
        answer,
        reasons=[Reason(columns[at].name, _path_reason(model, own, at, matrix[at, 0])) for at in own.columns],
        cases=own.cases,
        path_text=f"{answer.path_text} {_path_text(model, own, place)}".strip(),
    )
    return _with_card(answer, model, Ledger(model, own), matrix, decided) if own.explaining else answer


def _by_rule(answer: Explanation, model: Model, matrix: np.ndarray, number: int) -> Explanation:
    rule, given = outline.policy_rules(model)[number - 1]
    columns = model.schema.columns
    asked = model.overrides[number - 1].columns
    alone = answer_text(model, model.without_rules.encoded_outputs(matrix)[0])
    return replace(
        answer,
        headline=f"The answer for {printable(model.target.name)} is {given.text}, by policy rule {number}.",
        reasons=[Reason(columns[at].name, fact_text(model, at, matrix[at, 0])) for at in asked],
        path_text=f"The model alone would answer {alone}. The rule applies if {rule}:",
        rule=number,
    )


def _with_card(answer: Explanation, model: Model, ledger: Ledger, matrix: np.ndarray, decided: int) -> Explanation:
    shown = int(ledger.shown_scores[decided])
    points = ledger.points(matrix)
    merits = ledger.merits(points, np.array([decided]))[:, 0]
    rows = []
    for place in np.argsort(-np.abs(merits), kind="stable").tolist():
        item = ledger.items[place]
        own = float(points[place, 0, shown])
        is_absent_word = all(model.schema.columns[at].word and not matrix[at, 0] for at in item.columns)
        if own or not is_absent_word:
            [text] = item.texts(matrix, with_values=True)
            rows.append(Reason(item.name, text, own - float(ledger.typical[place, shown]), own))

    start = float(ledger.card.start[shown])
    score = float(ledger.sum.totals(matrix)[0, shown]) * direction(model, ledger.sum) + 0.0
    # Printed by their own size, so that no large row is hidden among the rest because the typical case has it too.
    largest_first = sorted(((each.points or 0.0, each.text) for each in rows), key=lambda line: -abs(line[0]))
    lines = [(start, "start"), *_shortened(largest_first, "row"), (score, "total")]
    return replace(
        answer,
        reasons=answer.reasons + rows,
        score_name=ledger.score_name(shown),
        typical_score=start + float(ledger.typical[:, shown].sum()),
        score=score,
        start=start,
        workings=[(points_number(ledger.sum, amount), words) for amount, words in lines],
    )


def _by_shapley_values(answer: Explanation, model: Model, matrix: np.ndarray, decided: int) -> Explanation:
    require_affordable(model, 1)
    typical = typical_case(model)
    shares, is_estimate = shapley_values(model, matrix, decided)
    reasons = []
    for index in sorted(shares, key=lambda index: -abs(shares[index])):
        column = model.schema.columns[index]
        usual = "" if column.word else f" (typically {value_text(model, index, typical[index, 0])})"
        reasons.append(Reason(column.name, fact_text(model, index, matrix[index, 0]) + usual, shares[index]))

    if model.target.is_numeric:
        name = f"predicted {printable(model.target.name)}"
    else:
        name = f"chance of {label(model.target.classes[decided])}"
    start = float(model.encoded_outputs(typical)[0, decided])
    score = start + sum(shares.values())
    moving = [(each.contribution, each.text) for each in reasons if each.contribution]
    lines = [(start, "a typical case"), *_shortened(moving, "column"), (score, "this case")]
    return replace(
        answer,
        reasons=reasons,
        score_name=name,
        typical_score=start,
        score=score,
        is_estimate=is_estimate,
        workings=[(signed(amount), words) for amount, words in lines],
    )


def _shortened(lines: list[tuple[float, str]], noun: str) -> list[tuple[float, str]]:
    rest = lines[MOST_SHOWN:]
    if len(rest) < 2:
        return lines
    return [*lines[:MOST_SHOWN], (sum(amount for amount, _ in rest), counted(len(rest), f"other {noun}"))]


def _path_reason(model: Model, own: Ending, index: int, cell: float) -> str:
    asked = range_text(model, own, index)
    given = fact_text(model, index, cell)
    if asked == given:
        return given
    return f"{given}, which goes with {asked}" if np.isnan(cell) else f"{asked}: it is {value_text(model, index, cell)}"


def _path_text(model: Model, own: Ending, place: int) -> str:
    if own.sum and own.sum.scale:
        return outline.bands_note(model, own.sum)
    if own.cases is None:
        return "The model gives every case this answer." if not own.sum else ""
    support = counted(own.cases, "training case")
    if isinstance(model.form, RuleList):
        matched = (
            f"Rule {place + 1} is the first that matches"
            if own.conditions
            else "No rule matches, so the last line decides"
        )
        return f"{matched}, as for {support}{':' if own.conditions else '.'}"
    scores = [f"a score {'above' if test.above else 'of at most'} {phrases.exact(test.cut)}" for test in own.tests]
    through = f", through {phrases.either(scores, 'and')}" if scores else ""
    return f"It takes the same path as {support}{through}{':' if own.conditions else '.'}"
