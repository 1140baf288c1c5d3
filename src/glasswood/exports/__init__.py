"""A readable model as code that runs without Glasswood, or as a drawing."""

from collections.abc import Sequence
from typing import Any

from glasswood.common.arguments import as_list, require_choice
from glasswood.errors import GlasswoodError

FORMATS = ("sql", "python", "javascript", "svg", "png")


def export(model: Any, to: str, *, table: str = "cases", keep: Sequence[str] = (), reasons: int | None = None) -> Any:
    """The model as SQL, Python or JavaScript text, or drawn as SVG text or PNG bytes.

    SQL reads `table` and passes on its `keep` columns. Code gives the prediction, the probabilities, a card's points,
    and the names of the columns that are the first `reasons` for it: by default three, or none past 100 columns.
    """
    from glasswood.models.model import frozen

    model = frozen(model)
    require_choice("export format", to, FORMATS)
    if not model.form.readable:
        raise GlasswoodError(f"{model.learner} is a black box. Only a readable model can be exported.")
    if to in ("svg", "png"):
        from glasswood.report.drawing import draw_model

        return draw_model(model, to)
    from glasswood.exports import printers
    from glasswood.exports.builder import build

    program = build(model, reasons, reads_text=to != "sql")
    if to == "sql":
        return printers.sql(program, table, as_list(keep))
    return printers.python(program) if to == "python" else printers.javascript(program)
