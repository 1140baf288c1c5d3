"""Writing files safely."""

import io
import os
import re
import secrets
import shutil
import stat
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"^\s*[-+=@].|^[\t\r]"
_FORMULA_STARTS = b"-+=@ \t\n\f\r"
_SIGNED_NUMBER = r"^\s*[-+][\d., ]+([eE][-+]?\d+)?%?\s*$"

_DRAFTS = ".glasswood-*.part"
_SECONDS_TO_LOCK = 60
_DESCRIPTORS = re.compile(r"/dev/fd|/proc/\d+/fd")
_MOST_LINKS = 40
"""As many as Linux follows."""
_MARK_NS = 271_800
"""How a run's files' common time ends, within its millisecond. A copy or an edit loses the mark."""


class _Batch:
    """Drafts that take their places together, once all are whole."""

    def __init__(self, names: Iterable[Path]) -> None:
        self.names = list(names)
        self.is_whole = False
        self.drafts: dict[Path, Path] = {}
        self.files = ExitStack()

    def add(self, target: Path, pieces: Iterable[bytes]) -> None:
        with _writing(target):
            if is_a_stream(target):
                with target.open("ab") as stream:
                    stream.writelines(pieces)
                return
            # A link stays, and the file that it leads to is replaced.
            target = _resolved(target)
            if target.exists() and not target.is_file():
                raise GlasswoodError(f"Cannot write {target}: it is a folder or a device. Give the name of a file.")
            target.parent.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(target.parent)
            draft = target.parent / _DRAFTS.replace("*", secrets.token_hex(6))
            self.drafts[draft] = target
            file = self.files.enter_context(draft.open("xb"))
            with suppress(OSError):  # Some file systems have no locks, or no permissions.
                _lock(file)
            with suppress(OSError):
                shutil.copymode(target, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())

    def place(self) -> None:
        self.is_whole = True
        if sys.platform == "win32":  # It renames no open file.
            self.files.close()
        for path in self._left_from_earlier():
            with suppress(OSError):
                path.unlink()
        stamp = time.time_ns() // 10**6 * 10**6 + _MARK_NS
        for draft, target in self.drafts.items():
            if self.names:
                with suppress(OSError):
                    os.utime(draft, ns=(stamp, stamp))
            with _writing(target):
                draft.replace(target)

    def discard(self) -> None:
        with suppress(OSError):
            self.files.close()
        for draft in self.drafts:
            with suppress(OSError):
                draft.unlink()

    def _left_from_earlier(self) -> list[Path]:
        unwritten = [path for path in self.names if path.is_file() and _resolved(path) not in self.drafts.values()]
        return [path for path in unwritten if path.lstat().st_mtime_ns % 10**6 == _MARK_NS]


_batches: dict[int, _Batch] = {}
"""By thread."""


@contextmanager
def together(names: Iterable[Path] = ()) -> Iterator[_Batch]:
    """The files written in this block replace their earlier versions at its end, or none does.

    `names` are all that such a run may write. Those that an earlier run wrote and this one does not are removed.
    """
    thread = threading.get_ident()
    if thread in _batches:
        yield _batches[thread]
        return
    batch = _batches[thread] = _Batch(names)
    try:
        yield batch
        batch.place()
    finally:
        batch.discard()
        del _batches[thread]


def write_atomically(path: str | os.PathLike[str], content: bytes | Iterable[bytes]) -> Path:
    """A failure, also one in making the next piece of `content`, leaves the earlier version whole."""
    pieces = iter([content] if isinstance(content, bytes) else content)
    first = next(pieces, b"")  # Most failures come here, before any folder is made.
    with together() as batch:
        batch.add(Path(path), chain([first], pieces))
    return Path(path)


def is_a_stream(path: Path) -> bool:
    """A pipe, a terminal, or a file that the shell has opened, as /dev/stdout may be. None can be replaced."""
    if path.is_fifo() or path.is_char_device():
        return True
    for _ in range(_MOST_LINKS):
        if _DESCRIPTORS.fullmatch(os.path.realpath(path.parent)):
            return True
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return False


def _resolved(path: Path) -> Path:
    """A loop of links raises its error here."""
    return Path(os.path.realpath(path, strict=os.path.ALLOW_MISSING)) if path.is_symlink() else path


def settle_drafts() -> None:
    """For a program that is about to stop without unwinding. Files that have begun to take their places all do."""
    for batch in list(_batches.values()):
        for draft, target in list(batch.drafts.items()):
            with suppress(OSError):
                draft.replace(target) if batch.is_whole else draft.unlink()


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # Its reader has had enough, which is no fault.
        raise
    except OSError as error:
        raise GlasswoodError(f"Cannot write {target}: {error.strerror}. Choose another place.") from error


def _lock(file: IO[bytes]) -> None:
    """Held until the file is closed or its program dies. Windows needs none, since it removes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned(folder: Path) -> None:
    """A killed program leaves its drafts. An empty one may be too new to have been locked."""
    for draft in folder.glob(_DRAFTS):
        with suppress(OSError):
            status = draft.lstat()
            if stat.S_ISREG(status.st_mode) and (status.st_size or time.time() - status.st_mtime > _SECONDS_TO_LOCK):
                with draft.open("rb") as file:
                    _lock(file)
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
    start = sink.tell()
    table = pa.table(columns, [str(position) for position in range(len(columns))])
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
