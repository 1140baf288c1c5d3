"""Writing expressions as text. Users' text appears only in quoted literals, quoted names and comments."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from glasswood.exports.expressions import Call, Program
from glasswood.models.phrases import printable

LONGEST_CHAIN_OF_CHOICES = 8
"""In a script each choice nests the next, so a longer run is written flat."""
PRECOMPUTED_NOTE = (
    "The cases must hold these columns, which come from their text: 1 or 0 for a word, or a sentiment score.",
    "`glasswood predict MODEL FILE --text-columns` writes them (Python: model.text_columns).",
)


class Rows(NamedTuple):
    """How a language lays out a choice with a line for each row."""

    opening: str
    tested: str
    """A pattern for the condition and the value."""
    last: str
    closing: str


@dataclass(frozen=True)
class Language:
    literal: Callable[[Any], str]
    patterns: dict[str, str]
    joints: dict[str, str]
    choices: Callable[[str | None, list[tuple[str, str]], str], str]
    """From the key, if there is one, the pairs of condition or literal and value, and the value otherwise."""
    column: Callable[[str], str]
    rows: Rows
    comment_mark: str
    comment_text: Callable[[str], str]
    """From text that is already on one line."""
    indent: str

    def write(self, value: Any, depth: int = 1) -> str:
        """`depth` is how far the line on which it starts is indented."""
        if not isinstance(value, Call):
            text = self.literal(value)
            return f"({text})" if text.startswith("-") else text  # Two minus signs would open a comment in SQL.
        name, arguments = value
        if name in ("name", "table"):
            return arguments[0]
        if name == "column":
            return self.column(arguments[0])
        if name == "rows":
            return self._rows(arguments, depth)
        if name in ("first", "pick"):
            key = self.write(arguments[0], depth) if name == "pick" else None
            pairs = [(self.write(test, depth), self.write(result, depth)) for test, result in arguments[-2]]
            return self.choices(key, pairs, self.write(arguments[-1], depth))
        parts = [self.write(each, depth) for each in arguments]
        if name in self.patterns:
            return self.patterns[name].format(*parts)
        return ", ".join(parts) if name == "list" else f"({f' {self.joints.get(name, name)} '.join(parts)})"

    def bare(self, value: Any, depth: int = 1) -> str:
        """Without the outer brackets of a number or of arithmetic, for where it stands alone."""
        if not isinstance(value, Call):
            return self.literal(value)
        text = self.write(value, depth)
        return text[1:-1] if value.name in ("+", "-", "*", "/", "=", "<", "<=", ">") else text

    def comment(self, words: str) -> str:
        """It runs to the end of its line, which no character of the user's can bring forward."""
        return f"{self.comment_mark} {self.comment_text(printable(words))}"

    def heading(self, program: Program, name: str) -> str:
        """The comment above a named value, if it has one, and the indent of the value's own line."""
        if name not in program.comments:
            return self.indent
        return f"\n{self.indent}{self.comment(program.comments[name])}\n{self.indent}"

    def precomputed_note(self, program: Program) -> str:
        if not program.precomputed:
            return ""
        lines = [*PRECOMPUTED_NOTE, *(f"  {json.dumps(name)}" for name in program.precomputed)]
        return "".join(f"{self.comment(line)}\n" for line in lines)

    def _rows(self, branches: Sequence[tuple[Any, Any, str]], depth: int) -> str:
        margin = self.indent * (depth + 1)
        lines = [self.rows.opening]
        for number, (test, value, words) in enumerate(branches, 1):
            result = self.bare(value, depth + 1)
            is_last = number == len(branches)
            code = self.rows.last.format(result) if is_last else self.rows.tested.format(self.bare(test), result)
            if isinstance(value, Call) and value.name == "rows":
                lines += [margin + self.comment(words), margin + code]
            else:
                lines.append(f"{margin}{code}  {self.comment(words)}")
        return "\n".join([*lines, self.indent * depth + self.rows.closing])


def ascii_text(text: str) -> str:
    """Like its literals, so that the file reads the same in any encoding."""
    return text.encode("ascii", "backslashreplace").decode()
