"""Reading a policy rule, such as "no if country is A or B and amount > 5000". Nothing in it is ever run."""

import re
from typing import NamedTuple, NoReturn

from glasswood.errors import GlasswoodError
from glasswood.models.overridden import COMPARISONS, Sign

LONGEST_RULE = 20_000
_TOKEN = re.compile(
    r"""(?P<quoted>"[^"]*"|'[^']*'|`[^`]*`)|[<>=!]=|[<>=≤≥≠,]|(?:\d,(?=\d{3}\b)|!(?!=)|[^\s<>=!≤≥≠,])+"""
)
_SIGNS: dict[str, Sign] = {
    "<": "<",
    "<=": "<=",
    "≤": "<=",
    ">": ">",
    ">=": ">=",
    "≥": ">=",
    "is": "is",
    "=": "is",
    "==": "is",
    "!=": "is not",
    "≠": "is not",
}


class WrittenClause(NamedTuple):
    column: str
    sign: Sign
    values: list[str]
    blank: bool


class WrittenRule(NamedTuple):
    outcome: str
    clauses: list[WrittenClause]


def parse_rule(text: str) -> WrittenRule:
    if not isinstance(text, str) or len(text) > LONGEST_RULE:
        raise GlasswoodError(f'A rule is text of up to {LONGEST_RULE:,} characters, such as "no if age < 18".')
    return _Parser(text).rule()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, list(_TOKEN.finditer(text))[::-1]

    def rule(self) -> WrittenRule:
        outcome = self._phrase("an outcome", "if")
        if not self._take("if"):
            self._refuse("It needs 'if' after the outcome")
        clauses = [self._clause()]
        while self._take("and"):
            clauses.append(self._clause())
        if self._tokens:
            self._refuse(f"{self._tokens[-1][0]!r} is out of place. For either of two conditions, give two rules")
        return WrittenRule(outcome, clauses)

    def _clause(self) -> WrittenClause:
        column, sign = self._phrase("a column", *_SIGNS), _SIGNS.get(self._take(*_SIGNS))
        if sign is None:
            self._refuse(f"{column!r} needs one of <, <=, >, >=, 'is' or 'is not' after it")
        sign = "is not" if sign == "is" and self._take("not") else sign
        values, names_blank = [], False
        # A comparison takes no list, so its comma may be a decimal mark.
        ends = ("and", "or", *_SIGNS) if sign in COMPARISONS else ("and", "or", ",", *_SIGNS)
        while True:
            if self._take("blank"):
                names_blank = True
            else:
                values.append(self._phrase("a value", *ends).removesuffix(","))
            if not (self._take(",") + self._take("or")):
                break
        if sign in COMPARISONS and len(values) != 1:
            self._refuse(f"{sign} takes one value. For either of two conditions, give two rules")
        if sign == "is not" and names_blank and values:
            self._refuse("'is not' with 'blank' among its values can be read two ways. Give blanks their own rule")
        return WrittenClause(column, sign, values, names_blank and sign != "is not")

    def _take(self, *words: str) -> str:
        return self._tokens.pop()[0].lower() if self._tokens and self._tokens[-1][0].lower() in words else ""

    def _phrase(self, what: str, *ends: str) -> str:
        """Quoted text, or the words up to one of the ends."""
        if self._tokens and self._tokens[-1]["quoted"]:
            return self._tokens.pop()[0][1:-1]
        words = []
        while self._tokens and self._tokens[-1][0].lower() not in ends:
            words.append(self._tokens.pop())
        if not words:
            self._refuse(f"It lacks {what}")
        return self._text[words[0].start() : words[-1].end()]

    def _refuse(self, fault: str) -> NoReturn:
        raise GlasswoodError(
            f'Cannot read the rule {self._text!r}. {fault}. An example: "no if country is A or B and amount > 5000". '
            "Put quotes round a name or value that holds such words or signs."
        )
