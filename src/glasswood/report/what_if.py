"""A form that runs the recommended model in the page, on its exported JavaScript."""

import base64
import hashlib
import math
from importlib.resources import files
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup
from msgspec.structs import replace

from glasswood.answers.paths import Ending, all_places, ending, range_text
from glasswood.answers.rows import SLIDE_DECIMALS, fact_text
from glasswood.data.encoding import level_text
from glasswood.data.schema import Column
from glasswood.exports.builder import build
from glasswood.exports.inputs import read_in_script
from glasswood.exports.javascript import javascript
from glasswood.models import outline, phrases
from glasswood.models.additive import Additive
from glasswood.models.model import Model
from glasswood.models.notes import decision_notes

MOST_FIELDS = 100
OTHER_LEVEL = "(another)"


def what_if(model: Model) -> dict[str, Any] | None:
    """It starts from the typical case, which is no row of the table."""
    if not 0 < len(model.form.columns) <= MOST_FIELDS:
        return None
    scored = [index for index in model.inputs.from_text if not model.schema.columns[index].word]
    indices = [*model.inputs.given, *scored]
    fields = [_field(model, index) for index in indices]
    facts = {"fields": [_field_facts(model, index) for index in indices], **_facts(model)}
    code = javascript(build(model, None, read_in_script, with_workings=True))
    behaviour = files("glasswood.report").joinpath("templates/what_if.js").read_text("utf-8")
    script = f"{code}const facts = {htmlsafe_json_dumps(facts)};\n{behaviour}"
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"fields": fields, "script": Markup(script), "digest": digest}


def _field(model: Model, index: int) -> tuple[Column, str]:
    """The column as the form offers it, and the value that it starts with."""
    column = model.schema.columns[index]
    profile = model.profiles.get(index)
    if profile is None:
        return column, ""
    if column.kind == "category" and index not in model.learned.columns:  # It may hold only the rules' levels.
        return replace(column, levels=(*column.levels, OTHER_LEVEL)), OTHER_LEVEL
    if column.kind == "date":
        return column, phrases.amount(column, profile.typical)[:10]
    return column, column.levels[int(profile.typical)] if column.has_levels else level_text(profile.typical)


def _field_facts(model: Model, index: int) -> dict[str, Any]:
    """For an amount or a date, also the range that training saw, beyond which a value may be a slip of the hand."""
    column = model.schema.columns[index]
    facts: dict[str, Any] = {"name": column.name, "index": index}
    profile = model.profiles.get(index)
    if profile and column.kind in ("number", "date"):
        ends = [phrases.amount(column, end, profile) for end in (profile.low, profile.high)]
        facts["seen"] = {"low": profile.low, "high": profile.high, "codes": column.codes, "words": " to ".join(ends)}
    return facts


def _path(model: Model, own: Ending) -> list[dict[str, Any]]:
    """For each column on the way, the words for a case with a value there, and for one without."""
    return [
        {"index": index, "known": range_text(model, own, index), "blank": fact_text(model, index, math.nan)}
        for index in own.columns
    ]


def _facts(model: Model) -> dict[str, Any]:
    """The words that the exported code does not give."""
    learned = model.without_rules
    endings = {place: ending(learned, place) for place in all_places(learned)}
    facts: dict[str, Any] = {
        "chances": {model.probability_names[at]: phrases.label(model.target.classes[at]) for at in model.target.ranked},
        "rules": [rule for rule, _ in outline.policy_rules(model)],
        "paths": {place: _path(model, own) for place, own in endings.items()},
        "cases": {place: phrases.counted(own.cases, "training case") for place, own in endings.items() if own.cases},
    }
    if model.decision.cutoff is not None or model.decision.costs is not None:
        facts["decision"] = " ".join(decision_notes(model))
    form = learned.form
    if isinstance(form, Additive):
        facts["headings"] = outline.score_names(learned, form)
        facts["bands"] = outline.bands_note(learned, form) if form.scale else ""
        facts["decimals"] = SLIDE_DECIMALS if form.point else None
    return facts
