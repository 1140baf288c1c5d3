"""Every state of the card, kept in a file beside the model, so that no edit is lost when the editor stops."""

from pathlib import Path

import msgspec
from msgspec import Struct

from glasswood.editor.changes import Cells
from glasswood.errors import GlasswoodError
from glasswood.output import write_atomically

MOST_STATES = 200


class Journal(Struct, frozen=True):
    fingerprint: str
    """Of the card that the edits were made to."""
    states: list[list[Cells]]
    current: int = 0
    version: int = 0
    """It rises with every step, so that a page can tell that it is out of date."""

    @property
    def rows(self) -> list[Cells]:
        return self.states[self.current]

    def after(self, rows: list[Cells]) -> Journal:
        """The first state always stays."""
        states = [self.states[0], *self.states[1 : self.current + 1][-MOST_STATES:], rows]
        return Journal(self.fingerprint, states, len(states) - 1, self.version + 1)

    def stepped(self, by: int) -> Journal:
        current = min(max(self.current + by, 0), len(self.states) - 1)
        return Journal(self.fingerprint, self.states, current, self.version + 1)

    def write(self, path: Path) -> None:
        write_atomically(path, msgspec.json.encode(self))


def read_journal(path: Path, fresh: Journal) -> Journal:
    if not path.exists():
        return fresh
    try:
        journal = msgspec.json.decode(path.read_bytes(), type=Journal)
        is_sound = journal.fingerprint == fresh.fingerprint and 0 <= journal.current < len(journal.states)
    except msgspec.MsgspecError:
        is_sound = False
    if not is_sound:
        raise GlasswoodError(f"{path} holds edits of another card, or is damaged. Move or delete it to start anew.")
    return journal
