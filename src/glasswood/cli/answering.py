"""The options of the commands that read questionnaire items."""

from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError

Items = Annotated[list[str] | None, Option(help="Columns, or spans such as A1:O5. [default: all that look like items]")]
Range = Annotated[str | None, Option("--range", help="The lowest and highest answer, such as 1,5. [default: as seen]")]
Levels = Annotated[str | None, Option(help="Answers given as words, lowest first: 'never<sometimes<always'.")]
Blank = Annotated[list[str] | None, Option(help="A code or word that stands for no answer, such as 99.")]


def answering(response_range: str | None, levels: str | None, blank: list[str] | None) -> dict[str, Any]:
    if response_range and response_range.count(",") != 1:
        raise GlasswoodError(f"--range {response_range} is not of the form --range 1,5.")
    return {
        "response_range": tuple(map(options.number, response_range.split(","))) if response_range else None,
        "levels": [each.strip() for each in levels.split("<")] if levels else None,
        "blank": [*(blank or []), *options.names(blank or [])],
    }
