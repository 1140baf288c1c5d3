"""The model file: a zip of `model.json` and NumPy arrays. Nothing in it is ever run or unpickled."""

import io
import os
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.models.base import require
from glasswood.models.model import Model, frozen
from glasswood.output import write_atomically
from glasswood.version import __version__

FORMAT_VERSION = 3
"""Format 3 adds tallies, codes and a slide's `per`. Their defaults are the migration: none, none, and 1."""
MOST_UNPACKED_BYTES = 4 << 30
_MANIFEST = "model.json"


class _Manifest(msgspec.Struct):
    format_version: int
    written_by: str
    model: msgspec.Raw


def save(model: Any, path: str | os.PathLike[str]) -> Path:
    """Write a fitted built-in learner, or a frozen model, to a file."""
    members: dict[str, bytes] = {}

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name, buffer = f"arrays/{len(members)}.npy", io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        members[name] = buffer.getvalue()
        return name

    body = msgspec.json.encode(_without_unused_levels(frozen(model)), enc_hook=store)
    manifest = msgspec.json.encode(_Manifest(FORMAT_VERSION, f"glasswood {__version__}", msgspec.Raw(body)))
    members = {_MANIFEST: manifest, **members}
    _refuse_oversize(path, sum(map(len, members.values())))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return write_atomically(path, packed.getvalue())


def load(path: str | os.PathLike[str]) -> Model:
    """Read and check a model file."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise GlasswoodError(f"Cannot open the model file {path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file if file.seekable() else io.BytesIO(file.read())) as archive:
            return _unpack(archive, path)
    except GlasswoodError, MemoryError:
        raise
    except Exception as error:  # Damage can surface as almost any error in zipfile, zlib, NumPy or the checks.
        raise GlasswoodError(
            f"{path} is damaged or is not a Glasswood model ({error}). Use another copy, or train the model again."
        ) from error


def _unpack(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> Model:
    _refuse_oversize(path, sum(member.file_size for member in archive.infolist()))
    manifest = msgspec.json.decode(unpacked(archive, _MANIFEST), type=_Manifest)
    if manifest.format_version > FORMAT_VERSION:
        raise GlasswoodError(
            f"{path} has format {manifest.format_version}, written by {manifest.written_by}; this is glasswood "
            f"{__version__}, which reads up to format {FORMAT_VERSION}. Upgrade glasswood to open it."
        )
    unread = set(archive.namelist())

    def fetch(_: type, name: Any) -> np.ndarray:
        unread.remove(name)
        return plain_array(unpacked(archive, name))

    model = msgspec.json.decode(manifest.model, type=Model, dec_hook=fetch)
    model.check()
    return model


def unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the member's stated size. `ZipFile.read` would inflate all that there is before it cuts it."""
    member = archive.getinfo(name)
    require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "unknown compression")
    with archive.open(member) as file:
        return file.read(member.file_size)


def plain_array(content: bytes) -> np.ndarray:
    # np.load would allocate whatever shape the header claims before it finds the data short.
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), "unknown array format")
    shape, column_major, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype.kind in "fiu" and not column_major, "an array does not hold plain numbers")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)


def _refuse_oversize(path: str | os.PathLike[str], n_bytes: int) -> None:
    if n_bytes > MOST_UNPACKED_BYTES:
        raise GlasswoodError(
            f"{path} unpacks to {n_bytes / 2**30:.1f} GB; the limit is {MOST_UNPACKED_BYTES >> 30} GB. "
            "Use a smaller model."
        )


def _without_unused_levels(model: Model) -> Model:
    """Levels and words are users' data, such as surnames, so the file keeps those in use alone."""
    columns = list(model.schema.columns)
    for index, column in enumerate(columns):
        if index not in model.form.columns:
            columns[index] = replace(column, levels=())
            if column.derived and column.word:
                columns[index] = Column(f"\0{index}", column.kind, derived=replace(column.derived, argument=""))
    ranker = model.ranker and _without_unused_levels(model.ranker)
    return replace(model, schema=replace(model.schema, columns=tuple(columns)), ranker=ranker)
