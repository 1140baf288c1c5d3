"""Writing files safely."""

import io
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"^\s*[-+=@].|^[\t\r]"
_FORMULA_STARTS = b"-+=@ \t\n\f\r"
_SIGNED_NUMBER = r"^\s*[-+][\d., ]+([eE][-+]?\d+)?%?\s*$"


_drafts: set[Path] = set()


def write_atomically(path: str | os.PathLike[str], content: bytes | Iterable[bytes]) -> Path:
    """A failure, also one in making the next piece of `content`, leaves the earlier version whole."""
    target = Path(path)
    draft = target.parent / f".glasswood-{secrets.token_hex(6)}.part"
    pieces = iter([content] if isinstance(content, bytes) else content)
    first = next(pieces, b"")  # Most failures come here, before any folder is made.
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _drafts.add(draft)
        try:
            with draft.open("xb") as file:
                file.write(first)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
            _drafts.discard(draft)
    except OSError as error:
        raise GlasswoodError(f"Cannot write {target}: {error.strerror}. Choose another place.") from error
    return target


def discard_drafts() -> None:
    """For a program that is about to stop without unwinding."""
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()


def csv_bytes(frame: "pd.DataFrame", *, header: bool = True) -> bytes:
    """A CSV that a spreadsheet opens safely: text that it would run as a formula gets an apostrophe in front.

    Each cell is written without regard to the others, so a table gives the same bytes whole or in parts.
    """
    import pandas as pd
    import pyarrow as pa
    from pyarrow import compute, csv

    columns = [_guarded(pa.array(cells, from_pandas=True)) for _, cells in frame.items()]
    sink = io.BytesIO()
    if header:
        names = _guarded(pa.array(list(frame.columns), pa.string())).to_pylist()
        sink.write(pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode())
    start, table = sink.tell(), pa.table(columns, [str(position) for position in range(len(columns))])
    try:
        csv.write_csv(table, sink, csv.WriteOptions(include_header=False, quoting_style="none"))
    except pa.ArrowInvalid:  # Some text needs quotes, and Arrow would give them to all.
        cells = [_quoted(each.cast(pa.large_string()).fill_null("")) for each in columns]
        lines = compute.binary_join_element_wise(*cells, pa.scalar(",", pa.large_string()))
        return sink.getvalue()[:start] + "\n".join([*lines.to_pylist(), ""]).encode()
    return sink.getvalue()


def _guarded(cells: Any) -> Any:
    import numpy as np
    import pyarrow as pa
    from pyarrow import compute

    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    cells = cells.cast(pa.large_string())
    _, offsets, content = cells.buffers()
    if not (len(cells) and content):
        return cells
    # First bytes clear most columns at a small part of the patterns' cost.
    starts = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells)]
    if not np.isin(np.frombuffer(content, np.uint8).take(starts, mode="clip"), list(_FORMULA_STARTS)).any():
        return cells
    risky = compute.and_not(*(compute.match_substring_regex(cells, each) for each in (_FORMULA, _SIGNED_NUMBER)))
    return _wrapped(cells, risky, "'", cells, "") if risky.true_count else cells


def _quoted(cells: Any) -> Any:
    from pyarrow import compute

    needs = compute.match_substring_regex(cells, '[",\r\n]')
    return _wrapped(cells, needs, '"', compute.replace_substring(cells, '"', '""'), '"') if needs.true_count else cells


def _wrapped(cells: Any, where: Any, before: str, inner: Any, after: str) -> Any:
    import pyarrow as pa
    from pyarrow import compute

    start, end, between = (pa.scalar(text, cells.type) for text in (before, after, ""))
    return compute.if_else(where, compute.binary_join_element_wise(start, inner, end, between), cells)
