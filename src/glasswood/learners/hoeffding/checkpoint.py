"""A stream in a file, to go on from: JSON and arrays of plain numbers. Every index is checked on loading."""

import io
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from glasswood.data.schema import Column, Label
from glasswood.errors import GlasswoodError
from glasswood.learners.hoeffding import drift
from glasswood.learners.hoeffding.coding import MOST_LEVELS, Coder
from glasswood.learners.hoeffding.state import (
    ALTERNATE,
    BLANK_SIDE,
    COLUMN,
    CUT,
    FIRST_TREE_SIZE,
    HIGH,
    LEFT,
    LOW,
    MOST_BYTES,
    NONE,
    OFFSET,
    PROBE_BLANK_SIDE,
    PROBE_COLUMN,
    RIGHT,
    SAMPLED_ROWS,
    WEIGHT,
    WINDOW_WIDTH,
    HoeffdingSettings,
    TreeState,
    new_state,
    with_room,
)
from glasswood.learners.hoeffding.stream import Stream
from glasswood.models.base import require
from glasswood.models.file import plain_array, unpacked
from glasswood.output import write_atomically

VERSION = 1
_MANIFEST = "checkpoint.json"
_BY_NODE = ("links", "marks", "counts", "statistics", "lines")


class _Manifest[Extra](Struct, forbid_unknown_fields=True):
    version: int
    settings: HoeffdingSettings
    target: str
    kinds: dict[str, Any]
    columns: dict[str, Column | None]
    levels: dict[int, list[str]]
    classes: list[Label]
    extra: Extra


def save_checkpoint(path: Path, stream: Stream, extra: Any) -> None:
    """`extra` is the caller's own part, in types that msgspec can write."""
    state = stream.state
    coder = stream.coder
    packed = io.BytesIO()
    columns = dict(zip(coder.places, coder.columns, strict=True))
    levels = {place: list(codes) for place, codes in coder.levels.items()}
    manifest = _Manifest(VERSION, stream.settings, stream.target, coder.kinds, columns, levels, [*coder.classes], extra)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
        for name, array in state._asdict().items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    write_atomically(path, packed.getvalue())


def load_checkpoint[Extra](path: Path, extra: type[Extra]) -> tuple[Stream, Extra]:
    try:
        with zipfile.ZipFile(path) as archive:
            require(sum(member.file_size for member in archive.infolist()) <= 2 * MOST_BYTES, "it is too large")
            manifest = msgspec.json.decode(unpacked(archive, _MANIFEST), type=_Manifest[extra])  # type: ignore[valid-type]
            require(manifest.version == VERSION, "another version of Glasswood wrote it")
            state = TreeState(*(plain_array(unpacked(archive, f"{name}.npy")).copy() for name in TreeState._fields))
        coder = _coder(manifest)
        _check_shapes(state, manifest.settings, coder)
        _check_nodes(state, manifest.settings, coder)
        return Stream(manifest.settings, coder, manifest.target, frozenset(), state), manifest.extra
    except MemoryError:
        raise
    except Exception as error:  # Damage can surface as almost any error in zipfile, NumPy or the checks.
        raise GlasswoodError(
            f"{path} is damaged or is not a checkpoint ({error}). Start again with --restart."
        ) from error


def _coder(manifest: _Manifest) -> Coder:
    coder = Coder(manifest.kinds)
    coder.places = _numbered(manifest.columns)
    coder.columns = list(manifest.columns.values())
    coder.levels = {place: _numbered(levels) for place, levels in manifest.levels.items()}
    coder.classes = _numbered(manifest.classes)
    categories = {place for place, column in enumerate(coder.columns) if column and column.kind == "category"}
    require(categories == set(coder.levels), "levels and columns do not match")
    require(all(len(levels) <= MOST_LEVELS for levels in coder.levels.values()), "too many levels")
    named = all(not each or (each.name == name and not each.derived) for name, each in manifest.columns.items())
    require(named and manifest.kinds.keys() == manifest.columns.keys(), "malformed column")
    return coder


def _numbered(values: Any) -> dict[Any, int]:
    codes = {value: code for code, value in enumerate(values)}
    require(len(codes) == len(values), "a level or class comes twice")
    return codes


def _are_whole(values: np.ndarray, low: int, high: int) -> bool:
    return bool(((low <= values) & (values <= high) & (values == np.trunc(values))).all())


def _check_shapes(state: TreeState, settings: HoeffdingSettings, coder: Coder) -> None:
    n_nodes = len(state.links)
    require(1 <= settings.n_trees <= n_nodes and len(coder.classes), "no tree or no class")
    ranks = np.argsort([code for _, code in sorted(coder.classes.items())])
    expected = with_room(new_state(settings), settings, coder.rooms, ranks)
    lengths = dict.fromkeys(_BY_NODE, n_nodes) | {"windows": 1 + n_nodes * settings.adaptive}
    for name, found, model in zip(TreeState._fields, state, expected, strict=True):
        shape = (lengths.get(name, len(model)), *model.shape[1:])
        require(found.shape == shape and found.dtype == model.dtype, f"{name} has the wrong shape")
    require(np.array_equal(state.layout, expected.layout) and np.array_equal(state.ranks, ranks), "wrong layout")
    n_rows, _, _, stride = state.tallies[:FIRST_TREE_SIZE].tolist()
    require(stride > 0 and stride.bit_count() == 1 and 0 < n_rows <= min(SAMPLED_ROWS * stride, 2**60), "wrong count")
    require(_are_whole(state.sample[:, -1], 0, len(ranks) - 1), "the sample has no such class")
    for place, column in enumerate(coder.columns):
        if column and column.has_levels:
            extremes = state.overall[place, [LOW, HIGH] if state.overall[place, WEIGHT] > 0 else []]
            cells = np.append(state.sample[:, place], extremes)
            most = MOST_LEVELS if place in coder.levels else len(column.levels) - 1
            require(_are_whole(cells[~np.isnan(cells)], 0, most), "the sample has no such level")
    require(_are_whole(state.windows, 0, 2**60), "malformed window")
    require(_are_whole(state.windows[:, drift.N_BUCKETS], 0, (WINDOW_WIDTH - drift.BUCKETS) // 2), "overfull window")
    require(np.isfinite(state.counts).all() and (state.counts >= 0).all(), "malformed counts")


def _check_nodes(state: TreeState, settings: HoeffdingSettings, coder: Coder) -> None:
    """Each node is in one tree or is free, and tests a column that is in use."""
    _, n_nodes, free, _ = state.tallies[:FIRST_TREE_SIZE].tolist()
    require(settings.n_trees <= n_nodes <= len(state.links), "wrong number of nodes")
    links = state.links.tolist()
    unmet = set(range(n_nodes))
    usable = set(np.flatnonzero(state.layout[:, OFFSET] != NONE).tolist())

    def meet(node: int) -> list[int]:
        require(node in unmet, "a node has no single parent")
        unmet.remove(node)
        return links[node]

    for root in range(settings.n_trees):
        nodes = [root]
        for node in nodes:
            own = meet(node)
            for column, side in ((COLUMN, BLANK_SIDE), (PROBE_COLUMN, PROBE_BLANK_SIDE)):
                require(own[column] == NONE or (own[column] in usable and own[side] in (0, 1)), "malformed test")
            if own[COLUMN] == NONE:
                require(own[LEFT] == own[RIGHT] == NONE, "a leaf has branches")
            else:
                nodes += own[LEFT], own[RIGHT]
                cut = state.marks[node, CUT]
                levels = coder.levels.get(own[COLUMN])
                require(cut == np.inf or (np.isfinite(cut) if levels is None else cut in range(len(levels))), "no cut")
            if own[ALTERNATE] != NONE:
                require(settings.adaptive, "a fixed tree has an alternate")
                nodes.append(own[ALTERNATE])
        require(len(nodes) == state.tallies[FIRST_TREE_SIZE + root], "a tree has the wrong size")
    while free != NONE:
        free = meet(free)[LEFT]
    require(not unmet, "a node is in no tree")
