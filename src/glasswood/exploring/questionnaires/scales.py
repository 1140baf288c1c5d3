"""Scale scores from items, and how reliable they are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import require_count, require_either, require_number
from glasswood.common.plain import plain, without
from glasswood.data.intake import take_in
from glasswood.errors import GlasswoodError
from glasswood.exploring.questionnaires.items import (
    BLANK_RULE,
    Answering,
    Items,
    centred,
    correlation_matrix,
    covariances,
    expanded,
    pair_sums,
    read_items,
)
from glasswood.exploring.questionnaires.reliability import alpha, mostly_positive, one_factor, reliabilities
from glasswood.models.phrases import named, printable

WEAK_ITEM = 0.15
"""An item that correlates less than this with the rest, either way, has no clear direction."""


@dataclass(frozen=True, repr=False, eq=False)
class Scales:
    scores: pd.DataFrame
    """A column for each scale, with the table's own index."""
    table: pd.DataFrame
    """A row for each scale."""
    items: pd.DataFrame
    """A row for each item of each scale, as keyed."""
    correlations: pd.DataFrame
    """Between the scores."""
    warnings: list[str]
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """All but the scores."""
        return plain(without(self, "scores") | {"correlations": self.correlations.to_dict()})

    def __repr__(self) -> str:
        from glasswood.report.scales import scales_text

        return scales_text(self)


def scales(
    data: Any,
    keys: Mapping[str, Sequence[str]],
    *,
    response_range: tuple[float, float] | None = None,
    levels: Sequence[Any] | None = None,
    blank: Any = (),
    min_answered: float = 0.5,
    score: str = "mean",
    seed: int = 0,
) -> Scales:
    """Score each scale, and give its alpha and omega with 95% intervals, and each item's part in it.

    keys: each scale's items, such as {"Extraversion": ["-E1", "-E2", "E3:E5"]}. A minus sign reverses an item.
    response_range: the lowest and highest answer on offer. By default, those seen in the scale's items.
    levels: answers given as words, lowest first. Ordered categories and the usual English labels need none.
    blank: codes or words that stand for no answer, such as 99.
    min_answered: the share of a scale's items that a row must answer to get a score.
    score: "mean" of the answered items, or "sum", which is that mean times the number of items.

    >>> answers = {"a": [1, 2, 4, 5], "b": [5, 3, 2, 1]}
    >>> scales(answers, {"Calm": ["a", "-b"]}).scores["Calm"].tolist()
    [1.0, 2.5, 4.0, 5.0]
    """
    intake = take_in(data)
    frame = intake.frame
    seed = require_count("seed", seed, 0)
    if not isinstance(keys, Mapping) or not keys:
        raise GlasswoodError('Name each scale and its items, such as {"Extraversion": ["-E1", "E2", "E3"]}.')
    require_either("score", score, "mean", "sum")
    require_number("min_answered", min_answered, 0, 1)
    scores = {}
    rows = {}
    tables = {}
    warnings = []
    notes = [printable(note) for note in intake.notes]
    for name, key in keys.items():
        reverse = _reversals(frame, name, key)
        items = read_items(frame, list(reverse.index), Answering(levels, blank, response_range))
        low, high = response_range or _seen_range(items)
        keyed = items.values * np.where(reverse, -1, 1) + np.where(reverse, low + high, 0)
        needed = max(int(np.ceil(min_answered * len(reverse) - 1e-9)), 1)
        means = keyed.mean(axis=1).where(keyed.count(axis=1) >= needed)
        scores[name] = own = means * (len(reverse) if score == "sum" else 1)
        tables[name], alpha_if_keyed = _item_table(keyed, reverse)
        rows[name] = {"items": len(reverse), "needed": needed, "scored": own.count(), "unscored": own.isna().sum()}
        rows[name] |= {"lowest": low, "highest": high, "mean": own.mean(), "sd": own.std()}
        alphas, omegas = reliabilities(centred(keyed.dropna(how="all")), seed)
        rows[name] |= alphas.columns("alpha") | omegas.columns("omega")
        warnings += _warnings(printable(name), tables[name], alpha_if_keyed)
        notes += items.notes
    meaning = "the mean of the answered items" + (", times the number of items" if score == "sum" else "")
    notes.append(f"A score is {meaning}; a row that answers fewer than are needed gets none. {BLANK_RULE}")
    if response_range is None:
        notes.append(
            "A reversed answer is lowest + highest - answer. The range is inferred from each scale's answers; "
            "if nobody gave an extreme one, state it: --range 1,7 (Python: response_range=)."
        )
    scored = pd.DataFrame(scores)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("scale")
    by_item = pd.concat(tables, names=["scale", "item"])
    return Scales(scored, table, by_item, scored.corr(), warnings, list(dict.fromkeys(notes)))


def _reversals(frame: pd.DataFrame, scale: str, key: Sequence[str]) -> pd.Series:
    """Whether each item is reversed. A column's own name may begin with a minus sign."""
    pairs = []
    for text in key.split(",") if isinstance(key, str) else map(str, key):
        text = text if text in frame else text.strip()
        is_reversed = text.startswith("-") and text not in frame
        pairs += [(name, is_reversed) for name in expanded(frame, text[is_reversed:])]
    if len(pairs) < 2:
        raise GlasswoodError(f"The scale {scale!r} needs two items or more, and has {len(pairs)}.")
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        raise GlasswoodError(f"The scale {scale!r} lists {name!r} {count} times. List each item once.")
    return pd.Series(dict(pairs))


def _seen_range(items: Items) -> tuple[float, float]:
    ends = pd.Series([*items.values.min(), *items.values.max(), *(end for own in items.limits.values() for end in own)])
    return float(ends.min()), float(ends.max())


def _item_rest(covariance: np.ndarray) -> np.ndarray:
    own = np.diag(covariance)
    with_all = covariance.sum(axis=1)
    rest = covariance.sum() - 2 * with_all + own
    return np.clip((with_all - own) / np.sqrt(own * np.where(rest > 1e-12 * own, rest, np.nan)), -1, 1)


def _item_table(keyed: pd.DataFrame, reverse: pd.Series) -> tuple[pd.DataFrame, float]:
    """With the alpha that the scale would have if the items that run against it were turned."""
    matrix = correlation_matrix(keyed)[0].to_numpy()
    covariance = covariances(pair_sums(centred(keyed)))
    # With several wrong keys, sound items too have low item-rest correlations; the first component tells them apart.
    signs = np.where(mostly_positive(np.linalg.eigh(matrix)[1][:, -1]) < 0, -1, 1)
    is_clear = _item_rest(covariance * np.outer(signs, signs)) >= WEAK_ITEM
    is_against = is_clear & (signs < 0)
    table = {
        "reversed": reverse,
        "answered": keyed.count(),
        "mean": keyed.mean(),
        "sd": keyed.std(),
        "item_rest": _item_rest(covariance),
        "loading": one_factor(matrix),
        "alpha_if_dropped": [alpha(np.delete(np.delete(covariance, own, 0), own, 1)) for own in range(len(matrix))],
        "runs_against": is_against,
        "weak": ~is_clear,
    }
    turned = np.where(is_against, -1, 1)
    return pd.DataFrame(table), alpha(covariance * np.outer(turned, turned))


def _warnings(scale: str, table: pd.DataFrame, alpha_if_keyed: float) -> list[str]:
    warnings = []
    if against := list(table.index[table["runs_against"]]):
        keys = [f"{'' if table.loc[name, 'reversed'] else '-'}{name}" for name in against]
        warnings.append(
            f"{named(against)} {'runs' if len(against) == 1 else 'run'} against the rest of {scale}. Check the "
            f"wording: keyed as {named(keys)}, alpha would be {alpha_if_keyed:.2f}."
        )
    if weak := list(table.index[table["weak"]]):
        warnings.append(f"Barely related to the rest of {scale}, whichever way it is keyed: {named(weak)}.")
    if improper := list(table.index[table["loading"].abs() > 1 + 1e-6]):
        warnings.append(f"One factor fits {scale} badly, with a loading over 1 for {named(improper)}. Distrust omega.")
    if table["sd"].max() > 5 * table["sd"].min():
        warnings.append(
            f"{printable(table['sd'].idxmax())} varies over five times as much as {printable(table['sd'].idxmin())}, "
            f"and weighs that much more in {scale}. Check that the items share one range of answers."
        )
    return warnings
