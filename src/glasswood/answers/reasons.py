"""Why a model gave its answer: for one case in sentences, or for a whole table in brief."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from glasswood.answers.contributions import Ledger
from glasswood.answers.explanation import Explanation, explanation, one_case
from glasswood.answers.paths import Ending, decisions, ending, places, range_text
from glasswood.answers.rows import fact_text, points_text
from glasswood.answers.shapley import require_affordable, shapley_values, speakers
from glasswood.common.arguments import require_count
from glasswood.models import phrases
from glasswood.models.model import Model, frozen
from glasswood.models.rules import RuleList
from glasswood.models.tree import rows_by_place

_CELLS_PER_BATCH = 1 << 24


def explain(model: Any, case: Any) -> Explanation:
    """The reasons for a model's answer on one case: a one-row frame, a Series or a dict.

    >>> import glasswood as gw
    >>> loans = gw.demo_loans()
    >>> tree = gw.learner("cart").fit(loans.drop(columns="repaid"), loans["repaid"])
    >>> "debt_ratio" in [reason.column for reason in explain(tree, loans.iloc[0]).reasons]
    True
    """
    model = frozen(model)
    return explanation(model, one_case(model, case)[1])


def reasons(model: Any, table: Any, count: int = 3) -> pd.DataFrame:
    """For each row, in `reason_1` onwards, what did most for its answer. Empty where there are fewer.

    A sum's reasons are rows of its card, with the card's own points: "income 20,000 or less: -38 points".
    """
    return reasons_towards(frozen(model), table, count, None)


def reasons_towards(model: Model, table: Any, count: int, towards: int | None) -> pd.DataFrame:
    """For one class, or else for each row's own answer."""
    count = require_count("The number of reasons", count, 1, 100)
    frame = model.aligned(table)
    if not model.form.readable:
        require_affordable(model, len(frame))
    texts = np.full((len(frame), count), "", object)
    # Each ending is worked out once a batch, so these are larger than those of predicting.
    for rows, matrix in model.inputs.batches(frame, max(_CELLS_PER_BATCH // (len(model.schema.columns) + 1), 1)):
        texts[rows] = _brief_reasons(model, matrix, count, towards)
    return pd.DataFrame(texts, frame.index, [f"reason_{rank + 1}" for rank in range(count)])


def _brief_reasons(model: Model, matrix: np.ndarray, count: int, towards: int | None) -> np.ndarray:
    if not model.overrides:
        return _learned_reasons(model, matrix, count, towards)
    texts = np.full((matrix.shape[1], count), "", object)
    numbers = model.deciding_rules(matrix)
    texts[numbers == 0] = _learned_reasons(model.without_rules, matrix[:, numbers == 0], count, towards)
    for number, rule in enumerate(model.overrides, 1):
        for rank, index in enumerate(rule.columns[:count]):
            asked = (phrases.clause_text(each, model.schema) for each in rule.clauses if each.column == index)
            texts[numbers == number, rank] = f"{' and '.join(asked)} (policy rule {number})"
    return texts


def _learned_reasons(model: Model, matrix: np.ndarray, count: int, towards: int | None) -> np.ndarray:
    answers = decisions(model, matrix) if towards is None else np.full(matrix.shape[1], towards)
    if not model.form.readable:
        return _black_box_reasons(model, matrix, answers, count)
    texts = np.full((matrix.shape[1], count), "", object)
    ends = places(model, matrix)
    for place, rows in rows_by_place(ends, set(np.unique(ends).tolist())):
        own = ending(model, place)
        cells = matrix.take(rows, axis=1)
        if own.explaining:
            texts[rows] = _card_reasons(Ledger(model, own), cells, answers[rows], count)
        else:
            texts[rows] = _path_reasons(model, own, cells, count)
    return texts


def _card_reasons(ledger: Ledger, matrix: np.ndarray, answers: np.ndarray, count: int) -> np.ndarray:
    texts = np.full((matrix.shape[1], count), "", object)
    points = ledger.points(matrix)
    for place, rows, ranks in _leading(ledger.merits(points, answers), count):
        words = ledger.items[place].texts(matrix.take(rows, axis=1))
        amounts = points[place, rows, ledger.shown_scores[answers[rows]]].tolist()
        worded = {amount: points_text(ledger.sum, amount) for amount in set(amounts)}
        texts[rows, ranks] = [f"{row}: {worded[amount]}" for row, amount in zip(words, amounts, strict=True)]
    return texts


def _path_reasons(model: Model, own: Ending, matrix: np.ndarray, count: int) -> np.ndarray:
    texts = np.full((matrix.shape[1], count), "", object)
    for rank, index in enumerate(own.columns[:count]):
        blank = f"{phrases.printable(model.schema.columns[index].name)} is blank"
        texts[:, rank] = np.where(np.isnan(matrix[index]), blank, range_text(model, own, index))
    if not own.columns and isinstance(model.form, RuleList):
        texts[:, 0] = "no rule matches"
    return texts


def _black_box_reasons(model: Model, matrix: np.ndarray, answers: np.ndarray, count: int) -> np.ndarray:
    columns = speakers(model)
    shares = np.zeros((len(columns), len(answers)))
    for row, answer in enumerate(answers.tolist()):
        found = shapley_values(model, matrix[:, [row]], answer)[0]
        shares[:, row] = [found.get(index, 0) for index in columns]
    texts = np.full((len(answers), count), "", object)
    for place, rows, ranks in _leading(np.abs(shares) if model.target.is_numeric else shares, count):
        index = columns[place]
        facts = [fact_text(model, index, cell) for cell in matrix[index, rows].tolist()]
        amounts = [phrases.signed(share, 3) for share in shares[place, rows].tolist()]
        texts[rows, ranks] = [f"{fact} (about {amount})" for fact, amount in zip(facts, amounts, strict=True)]
    return texts


def _leading(merits: np.ndarray, count: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """From (candidates, cases): each candidate, the cases of which it is among the first reasons, and its ranks."""
    firsts = np.argsort(-merits, axis=0, kind="stable")[:count]
    for place in np.unique(firsts).tolist():
        ranks, rows = np.nonzero((firsts == place) & (merits[place] > 0))
        yield place, rows, ranks
