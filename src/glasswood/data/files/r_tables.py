"""What R's write.csv and write.table do in their own way."""

import csv
import re
from typing import NamedTuple

_QUOTED = r'"(?:[^"]|"")*+"'
_ESCAPED = re.compile(r'\\"')
# All that R leaves without quotes: numbers, dates, times and these.
_BARE_WORDS = re.compile(r"\b(?:NA|NaN|Inf|TRUE|FALSE)\b|(?<=\d)e(?=[-+]\d)")
_NUMBER = re.compile(r"-?[\d.,]+(e[-+]\d+)?|NA")


class Habits(NamedTuple):
    has_row_names: bool
    """In a first column that has no heading, not even an empty one."""
    has_bare_blanks: bool
    """Every word is in quotes, so NA without them is no word."""
    has_backslashes: bool
    """Before a quotation mark within a word, where CSV has two marks."""


def are_spaced(lines: list[str], suffix: str) -> bool:
    """Whether single spaces part the fields. A list of names or sentences has spaces too, but no column of numbers."""
    rows = _rows([_ESCAPED.sub('""', line) for line in lines], " ")
    widths = {len(row) for row in rows[1:]}
    if len(widths) != 1 or (width := widths.pop()) < 2 or len(rows[0]) not in (width, width - 1):
        return False
    if _is_all_quoted(lines[0], " "):
        return True
    has_numbers = any(all(map(_NUMBER.fullmatch, column)) for column in zip(*rows[1:], strict=True))
    return suffix != ".csv" and has_numbers and not re.search(r"[,;\t|]", lines[0])


def habits_of(lines: list[str], separator: str) -> Habits:
    """From a file's first whole lines."""
    is_quoted = len(lines) > 1 and _is_all_quoted(lines[0], separator)
    # A space may follow the mark within a word, so that the line passes for CSV all the same.
    has_backslashes = is_quoted and (separator == " " or not _rows(lines, separator))
    if has_backslashes:
        lines = [_ESCAPED.sub('""', line) for line in lines]
    header, *rows = _rows(lines, separator) or [[]]
    has_backslashes &= bool(rows)
    firsts = [row[0] for row in rows if len(row) == len(header) + 1 and row[0]]
    has_spare_field = bool(rows) and len(set(firsts)) == len(rows) and any(row[-1] for row in rows)
    # A decimal comma without quotes also makes a field too many.
    are_names = is_quoted or separator in " \t" or firsts == [str(row + 1) for row in range(len(rows))]
    bare, n_quoted = re.subn(_QUOTED, "", "\n".join(lines[1:]))
    bare = bare.partition('"')[0]  # The last word may go on past these lines.
    quotes_every_word = is_quoted and n_quoted > 0 and not any(map(str.isalpha, _BARE_WORDS.sub("", bare)))
    # A file of one row may have no word at all, but write.csv's empty first name gives it away.
    has_bare_blanks = quotes_every_word or (is_quoted and header[:1] == [""] and not n_quoted)
    return Habits(has_spare_field and are_names, has_bare_blanks, has_backslashes)


def with_doubled_quotes(text: str) -> str:
    return _ESCAPED.sub('""', text)


def without_bare_blanks(text: str, separator: str) -> str:
    others = rf"[^{re.escape(separator)}\r\n]"
    return re.sub(rf'({_QUOTED}|"[^"]*+$)|(?<!{others})NA(?!{others})', lambda match: match[1] or '""', text)


def _is_all_quoted(line: str, separator: str) -> bool:
    return bool(re.fullmatch(rf"{_QUOTED}(?:{re.escape(separator)}{_QUOTED})*+", line))


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    """Empty if the quotation marks are not those of CSV. The last field may be cut short."""
    rows: list[list[str]] = []
    reader = csv.reader(lines, delimiter=separator, strict=True)
    try:
        rows.extend(filter(None, reader))
    except csv.Error as error:
        return rows if "end of data" in str(error) else []
    return rows
