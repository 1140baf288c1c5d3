"""Writing files safely."""

import io
import os
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"^\s*[-+=@].|^[\t\r]"
_SIGNED_NUMBER = r"^\s*[-+][\d., ]+([eE][-+]?\d+)?%?\s*$"


def write_atomically(path: str | os.PathLike[str], content: bytes) -> Path:
    """A failure leaves the earlier version whole."""
    target = Path(path)
    draft = target.parent / f".glasswood-{secrets.token_hex(6)}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GlasswoodError(f"Cannot write {target}: {error.strerror}. Choose another place.") from error
    return target


def csv_bytes(frame: "pd.DataFrame") -> bytes:
    """A CSV that a spreadsheet opens safely: text that it would run as a formula gets an apostrophe in front."""
    import pandas as pd
    import pyarrow as pa
    from pyarrow import compute, csv

    def guarded(cells: Any) -> Any:
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
            return cells
        risky = compute.and_not(*(compute.match_substring_regex(cells, each) for each in (_FORMULA, _SIGNED_NUMBER)))
        return compute.if_else(risky, compute.replace_substring_regex(cells, "^", "'", max_replacements=1), cells)

    columns = [guarded(pa.array(cells, from_pandas=True)) for _, cells in frame.items()]
    table = pa.table(columns, [str(position) for position in range(len(columns))])
    header = pd.DataFrame(columns=guarded(pa.array(list(frame.columns), pa.string())).to_pylist())

    def rows(quoting: str) -> bytes:
        sink = io.BytesIO()
        csv.write_csv(table, sink, csv.WriteOptions(include_header=False, quoting_style=quoting))
        return sink.getvalue()

    try:
        body = rows("none")
    except pa.ArrowInvalid:  # Arrow quotes all text or none, and some needs it.
        body = rows("needed")
    return header.to_csv(index=False, lineterminator="\n").encode() + body
