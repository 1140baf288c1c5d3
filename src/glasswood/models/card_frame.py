"""A card as a DataFrame that describes it completely. docs/models.md lists the fields."""

import ast
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glasswood.data.encoding import level_text
from glasswood.models.additive import Additive
from glasswood.models.axes import Axis
from glasswood.models.blocks import direction, headed_class
from glasswood.models.card_source import Source, packed
from glasswood.models.record import Record
from glasswood.models.shown import ShownBlock, ShownCard, holds_cases, shown_card
from glasswood.models.tallies import Evidence

if TYPE_CHECKING:
    from glasswood.models.model import Model

_ROW_FIELDS = ("reads", "kind", "low", "high", "slides", "levels", "origin", "per", "power", "blank_as")
_EDITING_FIELDS = ("fixed", "direction", "reason")
_SCALE_FIELDS = ("link", "outcome", "point_worth", "zero_total")
_PREFIXES = ("", "with_")
"""Of the fields of a block's column, and of a grid's second one."""


def point_names(model: "Model", additive: Additive) -> list[str]:
    """A column heading for each of the sum's totals."""
    by_class = [f"points_{level_text(label)}" for label in model.target.classes]
    if additive.scale:
        return ["points", *(by_class[index] for index in model.target.outside)]
    return by_class if len(additive.intercept) > 1 else ["points"]


def card_frame(model: "Model", additive: Additive) -> pd.DataFrame:
    card = shown_card(model, additive, model.tallies.get(0))
    names = point_names(model, additive)
    suffixes = _class_suffixes(model, additive)
    rows = [_start(model, additive, card)]
    for part in card.parts:
        rows += _cells(model, additive, card, part)
    rows += _cuts(model, additive)
    figures = ("rate", "weight_of_evidence", "information_value")
    outcomes = [figure + suffix for figure in figures for suffix in suffixes.values()] or ["mean"]
    fields = [prefix + field for prefix in _PREFIXES for field in _ROW_FIELDS]
    written = ["column", "band", *names, *_EDITING_FIELDS]
    rows[0]["source"] = packed(_source(model, additive, rows, {*written, *fields, *_SCALE_FIELDS}))
    return pd.DataFrame(rows, columns=[*written, "cases", *outcomes, *fields, *_SCALE_FIELDS, "source"]).astype(
        dict.fromkeys(_EDITING_FIELDS, object)
    )


def _source(model: "Model", additive: Additive, rows: list[dict[str, Any]], fields: set[str]) -> Source:
    used = sorted({*model.inputs.given, *model.form.columns})
    return Source(
        model.learner,
        model.target,
        model.decision,
        {index: model.schema.columns[index] for index in used},
        [{field: value for field, value in row.items() if field in fields} for row in rows],
        additive.point is not None,
        additive.anchor,
        model.overrides,
        model.limits,
        dict(model.codes),
        model.record.edits if model.record else (),
        model.panel is not None,
        _roles(model.record) if model.record else {},
        model.record.data_hash if model.record else None,
    )


def _roles(record: Record) -> dict[str, str | None]:
    stated_time = ast.literal_eval(record.settings.get("time", "None"))
    named = {"weights": record.weights, "counts": record.counts, "group": record.group, "time": stated_time or None}
    is_beside = {role: role in ("weights", "counts") and role in record.settings for role in named}
    return {role: name for role, name in named.items() if name or is_beside[role]}


def _direction(model: "Model", card: ShownCard, column: int) -> str | None:
    """The one way that the points follow a column's amounts, in its block and in every grid, if they do."""
    if len(card.start) > 1 or model.schema.columns[column].kind == "category":
        return None
    rises = []
    for part in card.parts:
        for dimension, axis in enumerate(part.axes):
            if axis.column == column:
                if any(row.kind == "rate" for row in axis.rows):
                    return None
                amounts = [place for place, row in enumerate(axis.rows) if row.kind in ("band", "knot", "levels")]
                rises += np.diff(part.points.take(amounts, dimension), axis=dimension).ravel().tolist()
    signs = {rise > 0 for rise in rises if rise}
    return None if len(signs) != 1 else "up" if signs.pop() else "down"


def _class_suffixes(model: "Model", additive: Additive) -> dict[int, str]:
    """By position, the classes that get figures."""
    if additive.link == "logit":
        return {headed_class(model, additive): ""}
    return {index: f"_{level_text(model.target.classes[index])}" for index in model.target.ranked}


def _start(model: "Model", additive: Additive, card: ShownCard) -> dict[str, Any]:
    row: dict[str, Any] = {"column": "", "band": "start", "kind": "start", "link": additive.link}
    row |= zip(point_names(model, additive), card.start.tolist(), strict=True)
    row["point_worth"] = additive.point or 1.0
    row["zero_total"] = additive.origin * direction(model, additive) + 0.0
    if additive.link == "logit":
        row["outcome"] = level_text(model.target.classes[headed_class(model, additive)])
    if card.overall:
        row |= _outcomes(card.overall, (0,), _class_suffixes(model, additive))
    return row


def _outcomes(evidence: Evidence, cell: tuple[int, ...], suffixes: dict[int, str]) -> dict[str, float]:
    own = evidence.outcomes[cell]
    rates = {f"rate{suffix}": own[index] for index, suffix in suffixes.items()}
    return {"cases": evidence.cases[cell], **(rates or {"mean": own[0]})}


def _cells(model: "Model", additive: Additive, card: ShownCard, part: ShownBlock) -> Iterator[dict[str, Any]]:
    suffixes = _class_suffixes(model, additive)
    title = ", with ".join(model.schema.columns[axis.column].name for axis in part.axes)
    blank_as = card.blank_as | part.blank_as
    if part.evidence and suffixes:
        weights = part.evidence.weights_of_evidence
        information = part.evidence.information_values
    for cell in np.ndindex(part.points.shape[:-1]):
        sides = list(zip(part.axes, cell, strict=True))
        row: dict[str, Any] = {"column": title, "band": ", with ".join(axis.rows[at].words for axis, at in sides)}
        if cell == (0,):
            row["direction"] = _direction(model, card, part.axes[0].column)
        row |= zip(point_names(model, additive), part.points[cell].tolist(), strict=True)
        for prefix, (axis, place) in zip(_PREFIXES, sides, strict=False):
            row |= {prefix + field: value for field, value in _row_fields(model, axis, place, blank_as).items()}
        if part.evidence and all(holds_cases(axis.rows, at) for axis, at in sides):
            row |= _outcomes(part.evidence, cell, suffixes)
            for index, suffix in () if part.has_rate else suffixes.items():
                row[f"weight_of_evidence{suffix}"] = weights[cell][index]
                row[f"information_value{suffix}"] = information[index]
        yield row


def _row_fields(model: "Model", axis: Axis, place: int, blank_as: dict[int, float]) -> dict[str, Any]:
    column = model.schema.columns[axis.column]
    row = axis.rows[place]
    fields: dict[str, Any] = {"reads": column.name, "kind": row.kind, "slides": row.slides}
    if row.kind in ("band", "knot", "code", "rate"):
        fields |= {"low": row.low, "high": row.high}
    if row.kind in ("levels", "other"):
        fields["levels"] = tuple(column.levels[position] for position in row.levels)
    if row.kind == "rate":
        fields |= {"origin": row.origin, "per": row.per, "power": row.power}
    if (value := blank_as.get(axis.column)) is not None:
        fields["blank_as"] = column.levels[math.floor(value)] if column.has_levels else value
    return fields


def _cuts(model: "Model", additive: Additive) -> Iterator[dict[str, Any]]:
    if additive.scale:
        names = [level_text(model.target.classes[index]) for index in additive.scale.order]
        for cut, low, high in zip(additive.scale.cuts, names, names[1:], strict=False):
            yield {
                "column": "",
                "band": f"between {low} and {high}",
                "points": cut,
                "kind": "cut",
                "levels": (low, high),
            }
