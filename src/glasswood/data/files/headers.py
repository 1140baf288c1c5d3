"""Headers of two or three rows, as survey tools export them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from glasswood.data.files.stated import folded

Row = list[str]
# Qualtrics has names, then the questions' wording, then this.
IMPORT_ID = re.compile(r'\{\s*"ImportId"\s*:')
# What SurveyMonkey puts under a question that has one part.
_ONE_PART = ("response", "open-ended response")


class Below(NamedTuple):
    """What the rows under a doubtful one show of each column."""

    valued: set[int]
    """Those of numbers or dates."""
    complete: set[int]
    repetitive: set[int]
    """Those of a few words, each given often."""
    holds: Callable[[int, str], bool]


def is_second_header(upper: Row, lower: Row, below: Below) -> bool:
    """Whether a row of words, with no number or date, goes on naming the columns rather than being a respondent."""
    words = {index: cell for index, cell in enumerate(lower) if cell}
    misplaced = {words[index] for index in words.keys() & below.valued}
    strangers = words.keys() & (below.valued | below.repetitive)
    has_gaps = any(index not in words for index in below.complete & below.valued)
    if any(folded(cell) in _ONE_PART for cell in words.values()) and (has_gaps or strangers):
        is_telling = True
    elif has_parts(upper, lower):
        is_telling = len(strangers) + has_gaps > 1
    else:  # Each column's wording. One word in several, such as "refused", is an answer.
        is_telling = len(words) == len(lower) and len(misplaced) > 0 and len({words[index] for index in strangers}) > 1
    # Options that can be ticked hold their own names, so only other columns can show that the row is data.
    parts = _parts(upper, lower)
    return is_telling and not any(below.holds(index, cell) for index, cell in words.items() if index not in parts)


def has_parts(upper: Row, lower: Row) -> bool:
    """Whether some name above spans several below it."""
    return bool(_parts(upper, lower))


def joined_names(upper: Row, lower: Row) -> Row:
    """For each part of a question, a name like "Rate these - Price". Otherwise the upper name alone."""
    parts = _parts(upper, lower)
    return [
        f"{upper[parts[index]]} - {own}" if index in parts else above or own
        for index, (above, own) in enumerate(zip(upper, lower, strict=True))
    ]


def _parts(upper: Row, lower: Row) -> dict[int, int]:
    """For each column that is one of a question's several parts, the column in which the question stands."""
    parts: dict[int, int] = {}
    question = None
    for index, (above, own) in enumerate(zip(upper, lower, strict=True)):
        if above or not own:
            question = index if above and own else None
        elif question is not None:
            parts |= {question: question, index: question}
    return parts
