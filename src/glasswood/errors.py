"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_NAMES = 12


class GlasswoodError(ValueError):
    """Bad input. The message names the cause and the remedy; the command line prints it without a traceback."""


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest of the known names, or lists them."""
    names = [str(each) for each in known]
    folded = {each.casefold(): each for each in names}
    if nearest := get_close_matches(str(name).casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    more = f" and {len(names) - LISTED_NAMES:,} more" if len(names) > LISTED_NAMES else ""
    return f"Choose from {', '.join(map(repr, names[:LISTED_NAMES]))}{more}."
