"""Answers given as words, such as "Strongly agree", as numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from glasswood.data.encoding import distinct_levels, level_text, loose
from glasswood.errors import GlasswoodError

Coding = dict[str, float]
"""The number for each label, in its `loose` spelling."""

_NON_ANSWER = re.compile(
    r"(i )?(don['’]?t|do not|can['’]?t|cannot) (know|say|choose|remember|recall)|dk|n/?a|n\.a\.?|iap|(system )?missing"
    r"|no (answer|response)|not (applicable|answered|asked|ascertained|stated|available)|does(n['’]t| not) apply"
    r"|inapplicable|unanswered|skipped( on web)?|refus(ed|al)|(prefer not|declined?|refused?) to (say|answer|state)"
    r"|keine angabe|weiss nicht|ne sait pas|sans réponse|no sabe|no contesta|ns/nc"
)
_CODE_IN_FRONT = re.compile(r"^[(\[]?-?\d+[-=:.)\] ]+")
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("inaccurate", "accurate"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
)
_DEGREES = ("slightly", "somewhat", "moderately", "", "very", "strongly", "extremely", "completely")
_LADDERS = (
    ("never", "almost never", "rarely", "seldom", "sometimes", "often", "very often", "almost always", "always"),
    ("not at all", "slightly", "moderately", "very", "extremely"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
)
_OR = re.compile(r" ?[/,;] ?| or ")
_MOST_FROM_ONE_ITEM = 100
"""One item may lack a middle answer by chance. Several with the same gap, and more answers than this, never had it."""
_NUMBERED = re.compile(r"(-?\d+(?:\.\d*)?)(?:\s*[-=:.)]?\s+\D.*|[=:)].+)?")


def is_non_answer(label: str) -> bool:
    """Also "9 = No answer" and "Don't know / refused"."""
    text = _CODE_IN_FRONT.sub("", loose(label))
    return not label.strip() or bool(_NON_ANSWER.fullmatch(text)) or all(map(_NON_ANSWER.fullmatch, _OR.split(text)))


def codings(
    columns: Sequence[pd.Series], levels: Sequence[object] | None, in_file: Mapping[str, Coding], *, are_named: bool
) -> dict[str, Coding]:
    """For each column whose order is stated, stored, declared, numbered or usual. Like labels are coded alike.

    in_file: the codes behind a file's labels. They alone make an item only of a column that is named as one.
    """
    if levels is not None and len({loose(level_text(each)) for each in levels}) < max(len(levels), 2):
        raise GlasswoodError(f"The levels {list(levels)} are no order. List two or more, each once, lowest first.")
    labels = {str(each.name): _labels(each) for each in columns}
    declared = [labels[str(each.name)] for each in columns if getattr(each.dtype, "ordered", False)]
    stated = _counted([loose(level_text(each)) for each in levels or ()])
    usual = _usual([set(own) for own in labels.values()])
    n_answers = Counter[frozenset[str]]()
    for column in columns:
        n_answers[frozenset(labels[str(column.name)])] += min(column.count(), _MOST_FROM_ONE_ITEM)
    found = {}
    for column in columns:
        own = labels[name := str(column.name)]
        numbered = {label: float(match[1]) for label in own if (match := _NUMBERED.fullmatch(label))}
        if len(set(numbered.values())) < len(numbered):
            numbered = {}  # "1 day" and "1 week" are not codes.
        choices = [stated] if levels else []
        if getattr(column.dtype, "ordered", False):
            # An item may lack a level that nobody gave it.
            fullest = max((each for each in declared if [label for label in each if label in own] == own), key=len)
            choices += [numbered, _counted(fullest)]
        is_own_scale = n_answers[frozenset(own)] > _MOST_FROM_ONE_ITEM
        alone = [each for each in _usual([set(own)]) if is_own_scale and _has_a_gap(own, usual)]
        coding = next((each for each in [*choices, numbered, *alone, *usual] if each.keys() >= set(own)), None)
        stored = in_file.get(name, {})
        if stored and stored.keys() >= set(own) and coding is not stated and (are_named or coding is not None):
            coding = stored
        if coding is not None:
            found[name] = coding
    return found


def unknown_order(column: pd.Series, levels: Sequence[object] | None) -> GlasswoodError:
    known = {loose(level_text(each)) for each in levels or ()}
    odd = [each for each in _labels(column) if each not in known and not _NUMBERED.fullmatch(each)]
    return GlasswoodError(
        f"The item {column.name!r} holds {', '.join(map(repr, odd[:7] or _labels(column)[:7]))}, whose order is not "
        "known. List the answers from lowest to highest, --levels 'never<sometimes<always', and any that are no "
        "answer as --blank (Python: levels=, blank=)."
    )


def _labels(column: pd.Series) -> list[str]:
    is_declared = getattr(column.dtype, "ordered", False)
    texts = map(level_text, column.cat.categories) if is_declared else distinct_levels(column)[1]
    return [each for each in dict.fromkeys(map(loose, texts)) if not is_non_answer(each)]


def _counted(labels: Sequence[str], first: int = 1) -> Coding:
    return {label: float(position) for position, label in enumerate(labels, first)}


def _has_a_gap(own: Sequence[str], usual: Sequence[Coding]) -> bool:
    """Whether other items show an answer that lies between two of these."""
    numbers = next(({each[label] for label in own} for each in usual if own and each.keys() >= set(own)), {0.0})
    return max(numbers) - min(numbers) >= len(numbers)


def _usual(columns: list[set[str]]) -> list[Coding]:
    """No answer is made up: a ladder has the rungs that some item shows, and two sides each degree that one shows."""
    usual = [_counted(("no", "yes"), 0)]
    for ladder in _LADDERS:
        seen = set().union(*(own for own in columns if own <= set(ladder)))
        usual.append(_counted([rung for rung in ladder if rung in seen]))
    for low, high in _POLES:
        middles = {"neutral", "undecided", f"neither {low} nor {high}", f"neither {high} nor {low}"}
        pairs = [(f"{degree} {low}".strip(), f"{degree} {high}".strip()) for degree in _DEGREES]
        words = middles.union(*pairs)
        seen = set().union(*(own for own in columns if own <= words and own - middles))
        pairs = [pair for pair in pairs if seen.intersection(pair)]
        middle = sorted(seen & middles)
        coding = _counted([*(pair[0] for pair in reversed(pairs)), *middle[:1], *(pair[1] for pair in pairs)])
        usual.append(coding | dict.fromkeys(middle, len(pairs) + 1.0))
    return usual
