"""Why a model gave its answer: for one case in sentences, or for a whole table in brief."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from glasswood.answers.contributions import contributions, pointers, shapley_values, speakers, typical_case
from glasswood.answers.paths import Ending, ending, places, range_text
from glasswood.common.arguments import require_count
from glasswood.data.encoding import level_text
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.models import outline, phrases
from glasswood.models.additive import Additive
from glasswood.models.model import Model, frozen
from glasswood.models.phrases import counted, label, printable, signed
from glasswood.models.rules import RuleList
from glasswood.models.tree import rows_by_place

MOST_BLACK_BOX_ROWS = 1000
MOST_BLACK_BOX_COLUMNS = 500
MOST_SHOWN = 12
_CELLS_PER_BATCH = 1 << 24


@dataclass(frozen=True)
class Reason:
    column: str
    text: str
    contribution: float | None = None
    """To the score, against the typical case. None for a condition on the path."""


@dataclass(frozen=True, repr=False)
class Explanation:
    prediction: Any
    probabilities: dict[str, float]
    headline: str
    reasons: list[Reason]
    """The path's conditions, then the contributions, each from the weightiest down."""
    cases: float | None
    """The training cases that took the same path or rule."""
    score_name: str | None
    typical_score: float | None
    score: float | None
    """`typical_score` plus the contributions."""
    is_estimate: bool
    path_text: str
    rule: int | None = None
    """The number, from 1, of the policy rule that decided."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        lines = [self.headline, *filter(None, [self.path_text])]
        lines += [f"- {reason.text}" for reason in self.reasons if reason.contribution is None]
        if self.score is not None and self.typical_score is not None:
            parts = [(each.contribution, each.text) for each in self.reasons if each.contribution]
            if rest := parts[MOST_SHOWN:]:
                parts[MOST_SHOWN:] = [(sum(amount for amount, _ in rest), counted(len(rest), "other column"))]
            rows = [(self.typical_score, "a typical case"), *parts, (self.score, "this case")]
            width = max(len(signed(amount)) for amount, _ in rows)
            lines.append(f"How the {self.score_name} adds up{' (the shares are estimates)' * self.is_estimate}:")
            lines += [f"  {signed(amount):>{width}}  {words}" for amount, words in rows]
        return "\n".join(lines)


def value_text(column: Column, cell: float) -> str:
    if np.isnan(cell):
        return "blank"
    if column.kind == "category":
        return "a new level" if cell >= len(column.levels) else phrases.level(column, cell)
    return phrases.rounded(cell, 6) if column.derived else phrases.amount(column, cell)


def fact_text(column: Column, cell: float) -> str:
    said = phrases.mention(column, bool(cell)) if column.word else f"is {value_text(column, cell)}"
    return f"{phrases.subject(column)} {said}"


def one_case(model: Model, case: Any) -> tuple[pd.DataFrame, np.ndarray]:
    frame, panel = model.aligned(case), model.panel
    if panel and len(frame) > 1 and panel.group in frame and frame[panel.group].nunique() == 1:
        frame = frame.iloc[[int(panel.periods(frame).argmax())]]
    if len(frame) != 1:
        ways = "a one-row frame, a Series or a dict" + ", or one unit's history" * bool(panel)
        raise GlasswoodError(f"The case has {len(frame):,} rows. Give one: {ways}.")
    return frame, model.inputs.matrix(frame)


def answer_text(model: Model, outputs: np.ndarray) -> str:
    """For outputs that are already settled."""
    if model.target.is_numeric:
        return phrases.rounded(outputs[0], 6)
    decided = int(model.decision.decide(outputs[None])[0])
    return f"{label(model.target.classes[decided])} (chance {phrases.percent(outputs[decided])})"


def explain(model: Any, case: Any) -> Explanation:
    """The reasons for a model's answer on one case: a one-row frame, a Series or a dict.

    >>> import glasswood as gw
    >>> loans = gw.demo_loans()
    >>> tree = gw.learner("cart").fit(loans.drop(columns="repaid"), loans["repaid"])
    >>> "debt_ratio" in [reason.column for reason in explain(tree, loans.iloc[0]).reasons]
    True
    """
    model = frozen(model)
    matrix, columns = one_case(model, case)[1], model.schema.columns
    outputs = model.encoded_outputs(matrix)
    answer = {
        "prediction": model.answers(outputs).tolist()[0],
        "probabilities": dict(zip(map(level_text, model.target.classes), outputs[0].tolist(), strict=False)),
    }
    if number := int(model.deciding_rules(matrix)[0]):
        return _by_rule(model, matrix, number, **answer)
    passed, model = "No policy rule matches. " * bool(model.overrides), model.without_rules
    typical = typical_case(model)
    decided = 0 if model.target.is_numeric else int(model.decision.decide(outputs)[0])
    subject = printable(model.target.name) if model.target.is_numeric else label(model.target.classes[decided])
    place = int(places(model, matrix)[0])
    own = ending(model, place) if model.form.readable else Ending()
    reasons = [Reason(columns[index].name, _path_reason(model, own, index, matrix[index, 0])) for index in own.columns]

    shares: dict[int, float] = {}
    name, start, is_estimate = None, None, False
    if total := own.explaining:
        pointer = pointers(model, own)[decided] if own.sum else np.ones(1)
        pointer = pointer * _turns(model, own)[decided]
        if _has_own_way_up(total):
            heading = outline.score_names(model, total)[int(np.abs(pointer).argmax())]
            subject = printable(model.target.name) if total.scale and decided in total.scale.order else heading
        shares = {index: float(each[0] @ pointer) for index, each in contributions(model, total, matrix).items()}
        start, name = float(total.totals(typical)[0] @ pointer), _score_name(own, subject)
    elif not model.form.readable:
        _require_affordable(model, 1)
        shares, is_estimate = shapley_values(model, matrix, decided)
        start = float(model.encoded_outputs(typical)[0, decided])
        name = f"predicted {subject}" if model.target.is_numeric else f"chance of {subject}"
    for index in sorted(shares, key=lambda index: -abs(shares[index])):
        column, cell = columns[index], matrix[index, 0]
        if cell or not column.word:
            usual = "" if column.word else f" (typically {value_text(column, typical[index, 0])})"
            reasons.append(Reason(column.name, fact_text(column, cell) + usual, shares[index]))
    return Explanation(
        **answer,
        headline=f"The model's answer for {printable(model.target.name)} is {answer_text(model, outputs[0])}.",
        reasons=reasons,
        cases=own.cases,
        score_name=name,
        typical_score=start,
        score=None if start is None else start + sum(shares.values()),
        is_estimate=is_estimate,
        path_text=(passed + _path_text(model, own, place)).strip(),
    )


def _by_rule(
    model: Model, matrix: np.ndarray, number: int, prediction: Any, probabilities: dict[str, float]
) -> Explanation:
    rule, given = outline.policy_rules(model)[number - 1]
    columns, alone = model.schema.columns, answer_text(model, model.without_rules.encoded_outputs(matrix)[0])
    facts = [
        Reason(columns[at].name, fact_text(columns[at], matrix[at, 0])) for at in model.overrides[number - 1].columns
    ]
    headline = f"The answer for {printable(model.target.name)} is {given.text}, by policy rule {number}."
    path = f"The model alone would answer {alone}. The rule applies if {rule}:"
    return Explanation(prediction, probabilities, headline, facts, None, None, None, None, False, path, number)


def _has_own_way_up(total: Additive) -> bool:
    """Cut points and a card of points fix the signs that a reader expects."""
    return bool(total.scale or (total.point and total.link == "logit"))


def _turns(model: Model, own: Ending) -> np.ndarray:
    """For each class, -1 where its score is shown turned back."""
    if own.sum and _has_own_way_up(own.sum):
        return pointers(model, own).sum(axis=1) * outline.direction(model, own.sum)
    return np.ones(model.target.n_outputs)


def _score_name(own: Ending, subject: str) -> str:
    if own.sum is None:
        return "last tested score"
    if own.sum.link == "identity":
        return f"total of points for {subject}" if own.sum.point else f"predicted {subject}"
    return f"{'total of points' if own.sum.point else 'score'} for {subject}"


def _path_reason(model: Model, own: Ending, index: int, cell: float) -> str:
    column, asked = model.schema.columns[index], range_text(model, own, index)
    given = fact_text(column, cell)
    if asked == given:
        return given
    return f"{given}, which goes with {asked}" if np.isnan(cell) else f"{asked}: it is {value_text(column, cell)}"


def _path_text(model: Model, own: Ending, place: int) -> str:
    if own.sum and own.sum.scale:
        return outline.bands_note(model, own.sum)
    if own.cases is None:
        return "The model gives every case this answer." if model.form.readable and not own.sum else ""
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


def _require_affordable(model: Model, n_rows: int) -> None:
    if n_rows > MOST_BLACK_BOX_ROWS or len(model.form.columns) > MOST_BLACK_BOX_COLUMNS:
        raise GlasswoodError(
            f"A black box's reasons are limited to {MOST_BLACK_BOX_ROWS:,} rows and {MOST_BLACK_BOX_COLUMNS} columns; "
            f"this is {n_rows:,} by {len(model.form.columns):,}. Use fewer rows, or a readable model."
        )


def reasons(model: Any, table: Any, count: int = 3) -> pd.DataFrame:
    """For each row, in `reason_1` onwards, the columns that did most for its answer. Empty where there are fewer."""
    return reasons_towards(frozen(model), table, count, None)


def reasons_towards(model: Model, table: Any, count: int, towards: int | None) -> pd.DataFrame:
    """For one class, or else for each row's own answer."""
    count, frame = require_count("The number of reasons", count, 1, 100), model.aligned(table)
    if not model.form.readable:
        _require_affordable(model, len(frame))
    texts = np.full((len(frame), count), "", object)
    # Each ending is worked out once a batch, so these are larger than those of predicting.
    for rows, matrix in model.inputs.batches(frame, max(_CELLS_PER_BATCH // (len(model.schema.columns) + 1), 1)):
        texts[rows] = _brief_reasons(model, matrix, count, towards)
    return pd.DataFrame(texts, frame.index, [f"reason_{rank + 1}" for rank in range(count)])


def _brief_reasons(model: Model, matrix: np.ndarray, count: int, towards: int | None) -> np.ndarray:
    if not model.overrides:
        return _learned_reasons(model, matrix, count, towards)
    texts, numbers = np.full((matrix.shape[1], count), "", object), model.deciding_rules(matrix)
    texts[numbers == 0] = _learned_reasons(model.without_rules, matrix[:, numbers == 0], count, towards)
    for number, rule in enumerate(model.overrides, 1):
        for rank, index in enumerate(rule.columns[:count]):
            asked = (phrases.clause_text(each, model.schema) for each in rule.clauses if each.column == index)
            texts[numbers == number, rank] = f"{' and '.join(asked)} (policy rule {number})"
    return texts


def _learned_reasons(model: Model, matrix: np.ndarray, count: int, towards: int | None) -> np.ndarray:
    texts, decided = np.full((matrix.shape[1], count), "", object), np.full(matrix.shape[1], towards or 0)
    if not model.target.is_numeric and towards is None:
        decided = model.decision.decide(model.encoded_outputs(matrix))
    ends = places(model, matrix)
    for place, rows in rows_by_place(ends, set(np.unique(ends).tolist())):
        own, cells = ending(model, place) if model.form.readable else None, matrix.take(rows, axis=1)
        if own is None:
            found = [shapley_values(model, cells[:, [row]], decided[row])[0] for row in range(len(rows))]
            columns = speakers(model, model.form.columns)
            shares = {index: np.array([each.get(index, 0) for each in found]) for index in columns}
            texts[rows] = _weightiest(model, shares, cells, count, "about ")
        elif total := own.explaining:
            pointer = pointers(model, own)[decided[rows]]
            shares = {index: (each * pointer).sum(axis=1) for index, each in contributions(model, total, cells).items()}
            texts[rows] = _weightiest(model, shares, cells, count, "", _turns(model, own)[decided[rows]])
        else:
            for rank, index in enumerate(own.columns[:count]):
                blank = f"{printable(model.schema.columns[index].name)} is blank"
                texts[rows, rank] = np.where(np.isnan(cells[index]), blank, range_text(model, own, index))
            if not own.columns and isinstance(model.form, RuleList):
                texts[rows, 0] = "no rule matches"
    return texts


def _weightiest(
    model: Model,
    shares: dict[int, np.ndarray],
    cells: np.ndarray,
    count: int,
    hedge: str,
    turns: np.ndarray | float = 1,
) -> np.ndarray:
    """Those that speak for the decided class or, for a number, that move it most either way."""
    texts = np.full((cells.shape[1], count), "", object)
    amounts = np.array(list(shares.values())).reshape(len(shares), cells.shape[1])
    merits = np.abs(amounts) if model.target.is_numeric else amounts
    amounts = amounts * turns
    ranks = np.argsort(-merits, axis=0, kind="stable")[:count]
    for position, index in enumerate(shares):
        column = model.schema.columns[index]
        slots, rows = np.nonzero((ranks == position) & (merits[position] > 0))
        distinct, codes = np.unique(cells[index, rows], return_inverse=True)
        named = [fact_text(column, cell) for cell in distinct.tolist()]
        pairs = zip(codes.tolist(), amounts[position, rows].tolist(), strict=True)
        texts[rows, slots] = [f"{named[code]} ({hedge}{signed(amount, 3)})" for code, amount in pairs]
    return texts
