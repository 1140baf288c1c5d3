"""What a text mentions. The Python export carries this file whole, so it needs the standard library alone."""

import re
import unicodedata
from itertools import pairwise


class _Spacing(dict):
    """Letters, marks and digits stay, a sign becomes a word of its own, and all else parts words."""

    def __missing__(self, code: int) -> str:
        sign = chr(code)
        group = unicodedata.category(chr(code))
        stands_alone = group in ("Sc", "So") or sign in "!?"
        self[code] = sign if group[0] in "LMN" else f" {sign} " if stands_alone else "'" if sign in "'\u2019" else " "
        return self[code]


_SPACING = _Spacing()
_WORD = re.compile("[^ ']+(?:'[^ ']+)*")
_LONG_NUMBER = re.compile("[0-9]{3,}")


def mentions(text: str) -> set[str]:
    """Its words and adjacent pairs in lower case, and `#5` if it holds a number of five digits."""
    words = _WORD.findall(unicodedata.normalize("NFC", text).lower().translate(_SPACING))
    lengths = (f"#{len(number)}" for number in _LONG_NUMBER.findall(text))
    return {*words, *map(" ".join, pairwise(words)), *lengths}
