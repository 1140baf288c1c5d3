"""Numbers as people write them: with thousands marks, decimal commas, currency and percent signs."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

PLAIN_FORMS = str.maketrans("０１２３４５６７８９．，％−–’\u00a0\u202f\u2009", "0123456789.,%--'   ")
CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹₩₽₺₪₫]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|zł|Kč"
SIGNED = re.compile(
    rf"(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner_sign>-)?(?P<open>\()?(?P<inner>{CURRENCY})?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?"
    rf" ?(?P<after>%|{CURRENCY})?(?(open)\)|(?P<trailing_sign>-)?)(?: ?(?P<side>[CD][Rr]))?"
)
DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{group}' ])(?:(?:[0-9]{{3}}(?P=group))*|(?:[0-9]{{2}},)+)[0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, group in (".,", ",.")
}
INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
PAIR = re.compile(r"([1-9][0-9]?),([1-9][0-9]?)")
"""A number with a decimal comma, or two answers to a question that takes several."""
WITH_A_WORD = re.compile(r"[-+]?[0-9][0-9.,]* ?[^\W\d_]{1,12}\.?")


class Number(NamedTuple):
    values: dict[str, float]
    """The value under each decimal mark with which the text makes sense."""
    unit: str = ""
    digits: str = ""
    has_odd_minus: bool = False
    side: str = ""
    """DR or CR, as a bank marks what is owed and what is not."""

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1

    @property
    def has_leading_zero(self) -> bool:
        return self.digits[:1] == "0" and self.digits[1:2].isdigit()


def parse_number(text: str) -> Number | None:
    match = SIGNED.fullmatch(text if text.isascii() else text.translate(PLAIN_FORMS))
    if not match:
        return Number(dict.fromkeys(DIGITS, float(text))) if text.isascii() and INFINITY.fullmatch(text) else None
    digits = match["digits"]
    unit = match["before"] or match["inner"] or match["after"] or ""
    has_odd_minus = bool(match["open"] or match["trailing_sign"])
    sign = "-" if has_odd_minus or match["inner_sign"] else match["sign"] or ""
    side = (match["side"] or "").upper()
    if side and sign:
        return None
    if side == "DR":
        sign = "-"
    # Shifting the exponent, unlike dividing by 100, gives the float nearest to what is written.
    exponent = int((match["exponent"] or "e0")[1:]) - 2 * (unit == "%")
    values = {}
    for mark, pattern in DIGITS.items():
        if form := pattern.fullmatch(digits):
            bare = digits.replace(form["group"] or " ", "").replace(",", ".")
            values[mark] = float(f"{sign}{bare}e{exponent}")
    return Number(values, unit, digits, has_odd_minus, side) if values else None


def marks_shown(numbers: Iterable[Number | None]) -> set[str]:
    """The decimal marks that some number leaves no doubt about."""
    return {mark for number in numbers if number and len(number.values) == 1 for mark in number.values}


def could_be_lists(texts: Collection[str]) -> bool:
    """A survey lists each answer once, in the order of the choices, and most answers are also given alone or first."""
    pairs = [(int(pair[1]), int(pair[2])) for pair in map(PAIR.fullmatch, texts) if pair]
    seconds = {second for _, second in pairs}
    others = {first for first, _ in pairs} | {int(text) for text in texts if text.isdecimal()}
    return bool(pairs) and all(first < second for first, second in pairs) and 2 * len(seconds & others) >= len(seconds)
