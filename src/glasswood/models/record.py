"""How a model was made."""

from msgspec import Struct


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    version: str = ""
