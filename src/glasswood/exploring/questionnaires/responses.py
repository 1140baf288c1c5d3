"""Answers given as words, such as "Strongly agree", as numbers."""

import re
from collections.abc import Sequence

import pandas as pd

from glasswood.data.encoding import distinct_levels, level_text, loose
from glasswood.errors import GlasswoodError

Coding = dict[str, float]
"""The number for each label, in its `loose` spelling."""

NON_ANSWERS = ("", "don't know", "don’t know", "do not know", "n/a", "not applicable", "prefer not to say", "refused")
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("inaccurate", "accurate"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
)
_DEGREES = ("slightly", "somewhat", "moderately", "", "very", "strongly", "extremely", "completely")
_LADDERS = (
    (0, ("no", "yes")),
    (1, ("never", "rarely", "sometimes", "often", "always")),
    (1, ("not at all", "slightly", "moderately", "very", "extremely")),
    (1, ("poor", "fair", "good", "very good", "excellent")),
)
_NUMBERED = re.compile(r"(-?\d+(?:\.\d*)?)(?:\s*[-=:.)]?\s+\D.*|[=:)].+)?")


def codings(columns: Sequence[pd.Series], levels: Sequence[object] | None) -> dict[str, Coding]:
    """For each column whose order is stated, declared, numbered or usual. Columns with like labels are coded alike."""
    if levels is not None and len({loose(level_text(each)) for each in levels}) < max(len(levels), 2):
        raise GlasswoodError(f"The levels {list(levels)} are no order. List two or more, each once, lowest first.")
    labels = {str(each.name): _labels(each) for each in columns}
    declared = [labels[str(each.name)] for each in columns if getattr(each.dtype, "ordered", False)]
    stated = _counted([loose(level_text(each)) for each in levels or ()])
    usual = _usual([set(own) for own in labels.values()])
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
        for coding in [*choices, numbered, *usual]:
            if coding.keys() >= set(own):
                found[name] = coding
                break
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
    return [each for each in dict.fromkeys(map(loose, texts)) if each not in NON_ANSWERS]


def _counted(labels: Sequence[str], first: int = 1) -> Coding:
    return {label: float(position) for position, label in enumerate(labels, first)}


def _usual(columns: list[set[str]]) -> list[Coding]:
    """A two-sided scale has each degree that any item shows on either side, and a middle if any item shows one."""
    usual = [_counted(ladder, first) for first, ladder in _LADDERS]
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
