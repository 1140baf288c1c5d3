"""Where one system's SQL differs from another's."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from glasswood.common.arguments import require_choice
from glasswood.errors import GlasswoodError
from glasswood.models.cell_reading import NUMBER


def quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise GlasswoodError(f"SQL cannot hold the NUL character in {text!r}. Clean the data, or export as Python.")
    return mark + text.replace(mark, 2 * mark) + mark


@dataclass(frozen=True)
class Dialect:
    patterns: dict[str, str]
    text: Callable[[str], str] = lambda text: quoted(text, "'")
    name: Callable[[str], str] = lambda name: quoted(name, '"')
    comment: Callable[[str], str] = str
    stage: str = "{name} AS MATERIALIZED (\n{query}\n)"
    """It must be worked out by itself, or a planner would paste each value into all of its uses."""
    longest_name: int | None = None
    """In bytes."""
    in_utc: tuple[str, str] = ("", "")
    """What goes before the query, and after its last SELECT, so that times are written in UTC."""


_DIGITS = "'0123456789'"
_UNDOTTED = "LTRIM(REPLACE({0}, '.', ''), '+-')"
_NUMERAL = f"'^{NUMBER.pattern.replace('\\.', '[.]')}$'"


def _fold_without_patterns(spaces: list[str]) -> str:
    """A mark after every space shows which of them follow another."""
    text = "{}"
    for space in spaces:
        text = f"REPLACE({text}, {space}, ' ')"
    return f"LOWER(TRIM(REPLACE(REPLACE(REPLACE({text}, ' ', ' <~>'), '<~> ', ''), '<~>', '')))"


_PLAIN_SPACES = "\t\n\r\u00a0"
_COMMON = Dialect(
    {
        "text": "COALESCE(CAST({} AS TEXT), '')",
        "time_text": "COALESCE(CAST({} AS TEXT), '')",
        "tidy": "LOWER(TRIM({}))",
        "fold": _fold_without_patterns([f"'{space}'" for space in _PLAIN_SPACES]),
        "exact": "{}",
        "part": "SUBSTR({}, {}, {})",
        "length": "LENGTH({})",
        "replace": "REPLACE({}, {}, {})",
        # Digits at both ends, nothing but an exponent between them, and one point and one sign at most.
        "is_numeral": (
            f"(TRIM({_UNDOTTED}, {_DIGITS}) IN ('', 'e', 'e+', 'e-') AND {_UNDOTTED} NOT LIKE 'e%' "
            f"AND RTRIM({_UNDOTTED}, {_DIGITS}) <> {_UNDOTTED} AND {{0}} NOT LIKE '%.%.%' AND {{0}} NOT LIKE '%e%.%' "
            "AND SUBSTR({0}, 1, 2) NOT IN ('--', '++', '+-', '-+', '.-', '.+'))"
        ),
        "parse": "CAST({} AS DOUBLE PRECISION)",
        # Through its text, a 4-byte 0.4 is 0.4. SQLite, whose true is 1, has no such type and may round its text.
        "number": (
            "CASE CAST(1 = 1 AS TEXT) WHEN '1' THEN CAST({} AS DOUBLE PRECISION) ELSE CAST({} AS DOUBLE PRECISION) END"
        ),
        # SQLite reads the least integer, which has no absolute value. The others refuse the text, and show it.
        "stop": "ABS(CAST('-9223372036854775808 ' || {} || {} AS BIGINT))",
        "float": "CAST({} AS DOUBLE PRECISION)",
        "blank": "NULL",
        "is_blank": "{} IS NULL",
        "is_known": "{} IS NOT NULL",
        "in": "{} IN ({})",
        "not_in": "{} NOT IN ({})",
        "exp": "EXP({})",
        "abs": "ABS({})",
        "floor": "FLOOR({})",
        "log": "LN({})",
        "power": "POWER({}, {})",
    },
    longest_name=63,
)
"""Runs on SQLite, DuckDB and PostgreSQL alike."""

_SQLITE = Dialect(
    _COMMON.patterns
    | {
        "tidy": "LOWER(TRIM({}, CHAR(32, 9, 10, 13)))",
        "fold": _fold_without_patterns([f"CHAR({ord(space)})" for space in _PLAIN_SPACES]),
        # Beside a number, text that is well formed is compared as one.
        "is_numeral": "CAST({0} AS REAL) = {0}",
        "number": "CAST({0} AS REAL)",
        "stop": "JSON_EXTRACT('[]', {} || {})",
    }
)
_DUCKDB = Dialect(
    _COMMON.patterns
    | {
        "tidy": "LOWER(TRIM({}, ' ' || CHR(9) || CHR(10) || CHR(13)))",
        "fold": r"LOWER(TRIM(REGEXP_REPLACE({}, '[\s\pZ]+', ' ', 'g')))",
        "is_numeral": f"REGEXP_MATCHES({{}}, {_NUMERAL})",
        "number": "CAST({1} AS DOUBLE)",
        "stop": "ERROR({} || {})",
    }
)
_POSTGRESQL = replace(
    _COMMON,
    patterns=_COMMON.patterns
    | {
        "tidy": r"LOWER(BTRIM({}, E' \t\n\r'))",
        "fold": r"LOWER(TRIM(REGEXP_REPLACE({}, '[\s\u00a0\u2000-\u200a\u202f\u3000]+', ' ', 'g')))",
        "is_numeral": f"{{}} ~ {_NUMERAL}",
        "number": "CAST({1} AS DOUBLE PRECISION)",
        "stop": "CAST({} || {} AS INTEGER)",
    },
)


def _mysql_text(text: str) -> str:
    """Whether a backslash escapes, and how other letters are encoded, depends on the session unless it is stated."""
    if "\\" in text or "\r" in text:
        return f"_utf8mb4 X'{text.encode().hex()}'"
    return quoted(text, "'") if text.isascii() else f"_utf8mb4{quoted(text, "'")}"


_MYSQL_TEXT = "COALESCE(CONVERT({} USING utf8mb4), '')"
_MYSQL_TEXT_OR_BIT = f"REPLACE(REPLACE({_MYSQL_TEXT}, _utf8mb4 X'00', '0'), _utf8mb4 X'01', '1')"
"""The text of a BIT(1), in which many programs store a boolean, is one byte."""
_MYSQL_FOLD = "LOWER(TRIM(REGEXP_REPLACE({}, '[[:space:]]+', ' ')))"
_MYSQL = Dialect(
    _COMMON.patterns
    | {
        "text": _MYSQL_TEXT_OR_BIT,
        "time_text": _MYSQL_TEXT,
        "tidy": _MYSQL_FOLD,
        "fold": _MYSQL_FOLD,
        "exact": "CAST({} AS BINARY)",  # The usual collations ignore accents.
        "length": "CHAR_LENGTH({})",
        "is_numeral": f"{{}} REGEXP {_NUMERAL}",
        "parse": "CAST({} AS DOUBLE)",
        "number": "CAST({1} AS DOUBLE)",
        "float": "CAST({} AS DOUBLE)",
        # A bad cast only warns. An overflow is an error, whose message quotes the expression.
        "stop": "EXP(1000 + LENGTH({}) + LENGTH({}))",
    },
    _mysql_text,
    lambda name: quoted(name, "`"),
    stage="{name} AS (\n{query}\n LIMIT 18446744073709551615\n)",
    longest_name=64,
    # MariaDB alone reads the first, and MySQL the second.
    in_utc=("/*M! SET STATEMENT time_zone = '+00:00' FOR */\n", " /*+ SET_VAR(time_zone = '+00:00') */"),
)


def _spark_text(text: str) -> str:
    """Spark fills in a ${variable} anywhere in a query."""
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{")
    return f"'{escaped}'"


def _spark_name(name: str) -> str:
    if "${" in name:
        raise GlasswoodError(f"Spark SQL would fill in the ${{ in the name {name!r}. Rename it, and fit again.")
    return quoted(name, "`")


def _spark_comment(text: str) -> str:
    """A backslash at the end would carry it on to the next line."""
    text = text.replace("${", "$ {")
    return f"{text}." if text.endswith("\\") else text


_SPARK_FOLD = r"LOWER(TRIM(REGEXP_REPLACE({}, '[\\s\\pZ]+', ' ')))"
_SPARK = Dialect(
    _COMMON.patterns
    | {
        "text": "COALESCE(CAST({} AS STRING), '')",
        # A timestamp's own text is in the session's zone, and does not say so.
        "time_text": (
            "COALESCE(IF(TYPEOF({0}) = 'timestamp', "
            "DATE_FORMAT(CAST({0} AS TIMESTAMP), 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX'), CAST({0} AS STRING)), '')"
        ),
        "tidy": _SPARK_FOLD,
        "fold": _SPARK_FOLD,
        "is_numeral": f"{{}} RLIKE {_NUMERAL}",
        "parse": "CAST({} AS DOUBLE)",
        "number": "CAST({1} AS DOUBLE)",
        "float": "CAST({} AS DOUBLE)",
        "stop": "RAISE_ERROR({} || {})",
    },
    _spark_text,
    _spark_name,
    _spark_comment,
    stage="{name} AS (\n{query}\n)",
)

DIALECTS = {
    "sqlite": _SQLITE,
    "duckdb": _DUCKDB,
    "postgresql": _POSTGRESQL,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "spark": _SPARK,
}


def dialect_named(name: str | None) -> Dialect:
    if name is None:
        return _COMMON
    require_choice("SQL dialect", name, tuple(DIALECTS))
    return DIALECTS[name]
