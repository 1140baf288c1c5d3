"""What a card carries of its model in one cell, so that an edited copy can be held against it."""

import base64
import hashlib
import zlib
from typing import Any

import msgspec
from msgspec import Struct

from glasswood.data.schema import Column, Target
from glasswood.models.additive import Anchor
from glasswood.models.decision import Decision
from glasswood.models.overridden import Override
from glasswood.models.profile import Limits
from glasswood.models.record import Edit

LONGEST_CELL = 32_767
"""Excel's limit."""
MOST_UNPACKED_BYTES = 1 << 24
FINGERPRINT_DIGITS = 12
_MARK = "glasswood:"


class Source(Struct, frozen=True, omit_defaults=True):
    learner: str
    target: Target
    decision: Decision
    columns: dict[int, Column]
    """Those in use, by their place in the model's schema."""
    rows: list[dict[str, Any]]
    """The card's rows as they were written, without their cases and outcomes."""
    has_points: bool
    anchor: Anchor | None
    overrides: tuple[Override, ...]
    limits: Limits
    as_number: dict[str, float | None]
    edits: tuple[Edit, ...]
    """Those that made it, if it came from an earlier card."""
    looks_ahead: bool
    roles: dict[str, str | None]
    """The columns of its weights, counts, group and time. None where they came beside the table."""
    data_hash: str | None

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode(self)).hexdigest()[:FINGERPRINT_DIGITS]


def packed(source: Source) -> str | None:
    """None where a cell could not hold it."""
    text = _MARK + base64.b64encode(zlib.compress(msgspec.msgpack.encode(source))).decode()
    return text if len(text) <= LONGEST_CELL else None


def unpacked(text: str) -> Source:
    """It raises ValueError for damaged text."""
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(text.removeprefix(_MARK)), MOST_UNPACKED_BYTES)
        return msgspec.msgpack.decode(content, type=Source)
    except (zlib.error, msgspec.MsgspecError) as error:
        raise ValueError(str(error)) from error
