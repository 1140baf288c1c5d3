"""Levels that differ only in how they were typed."""

import re
import unicodedata
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glasswood.data.files.grid import TEXT
from glasswood.data.files.raw_cells import RawCells
from glasswood.data.files.reading import Held, Reading, listing
from glasswood.data.files.stated import folded

# Case carries meaning in grades, genotypes and symbols (a, Aa, Co), and in keys that mix letters and digits.
CASE_SENSITIVE = re.compile(r"[^a-z]*(?:[a-z][^a-z]*){1,2}|(?=.*\d)\w{8,}", re.ASCII)
SHORT_WORDS = {"no", "ok", "ja", "si", "on", "up"}
INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
MANY_LEVELS = 50
_COMBINING = r"\p{M}|[\x{1160}-\x{11ff}]"
MOST_HELD_LEVELS = 20_000


def composed(cells: pa.Array) -> pa.Array:
    """With each accented letter as one character: macOS writes letter and accent apart."""
    if RawCells.of(cells).is_ascii or not pc.any(pc.match_substring_regex(cells, _COMBINING)).as_py():
        return cells
    return pa.array([cell and unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], TEXT)


def merge_spellings(name: str, levels: pa.Array, counts: np.ndarray, reading: Reading) -> pa.Array:
    """The levels, each replaced by the commonest spelling of it unless the column's kind asks for the text as it is.

    After a file's first chunk, a new level keeps the spelling in which it first comes.
    """
    if reading.rows_before:
        return _as_held(name, levels, reading)
    if reading.kinds.get(name, "ordered") != "ordered" or len(levels) > max(MANY_LEVELS, counts.sum() / 2):
        return levels
    texts = levels.to_pylist()
    held = reading.held[name]
    spellings = defaultdict(list)
    for index in np.argsort(-counts, kind="stable"):
        if text := texts[index]:
            spellings[folded(text)].append(text)
    held.are_initials = any(set(spellings) <= initials for initials in INITIALS)
    held.spellings = {common: group[0] for common, group in spellings.items()}
    kept = []
    for common, group in spellings.items():
        if len(group) == 1:
            continue
        if not _case_matters(common, held):
            held.respelt |= dict.fromkeys(group[1:], group[0])
            continue
        # Spaces around a code still mean nothing.
        commonest = {text.strip(): text for text in reversed(group)}
        held.respelt |= {text: commonest[text.strip()] for text in group if text not in commonest.values()}
        if len(commonest) > 1:
            kept += [text for text in group if text in commonest.values()]
    if kept:
        reading.note(f"{listing(kept)} were kept apart; if they mean the same, spell them alike in the file.", name)
    _note_respelt(name, reading)
    return pa.array([held.respelt.get(text, text) for text in texts], TEXT)


def _as_held(name: str, levels: pa.Array, reading: Reading) -> pa.Array:
    held = reading.held[name]
    texts = []
    if held.spellings is None:
        return levels
    for text in levels.to_pylist():
        common = folded(text)
        if len(held.spellings) < MOST_HELD_LEVELS:
            held.spellings.setdefault(common, text)
        usual = held.spellings.get(common, text)
        is_another_code = _case_matters(common, held) and usual.strip() != text.strip()
        texts.append(text if is_another_code else usual)
        if texts[-1] != text and len(held.respelt) < MOST_HELD_LEVELS:
            held.respelt[text] = texts[-1]
    _note_respelt(name, reading)
    return pa.array(texts, TEXT)


def _case_matters(common: str, held: Held) -> bool:
    is_code = CASE_SENSITIVE.fullmatch(common) and common.isascii()
    return bool(is_code) and not (held.are_initials or common in SHORT_WORDS)


def _note_respelt(name: str, reading: Reading) -> None:
    if usual := reading.held[name].respelt:
        reading.note(
            f"other spellings ({listing(usual)}) were read as {listing(dict.fromkeys(usual.values()))}"
            + reading.remedy(name, "keep them apart", "category"),
            name,
            "spellings",
        )
