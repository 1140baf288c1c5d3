"""A form that runs the recommended model in the page, on its exported JavaScript."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup
from msgspec.structs import replace

from glasswood.answers.paths import all_places, ending, range_text
from glasswood.answers.rows import SLIDE_DECIMALS
from glasswood.data.encoding import level_text
from glasswood.data.schema import Column
from glasswood.exports.builder import build
from glasswood.exports.printers import javascript
from glasswood.models import outline, phrases
from glasswood.models.additive import Additive
from glasswood.models.model import Model

MOST_FIELDS = 100
OTHER_LEVEL = "(another)"


def what_if(model: Model) -> dict[str, Any] | None:
    """It starts from the typical case, which is no row of the table."""
    if not 0 < len(model.form.columns) <= MOST_FIELDS:
        return None
    scored = [index for index in model.inputs.from_text if not model.schema.columns[index].word]
    fields = [_field(model, index) for index in [*model.inputs.given, *scored]]
    facts = {"columns": [column.name for column, _ in fields], **_facts(model)}
    code = javascript(build(model, None, with_workings=True))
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


def _facts(model: Model) -> dict[str, Any]:
    """The words that the exported code does not give."""
    learned = model.without_rules
    endings = {place: ending(learned, place) for place in all_places(learned)}
    facts: dict[str, Any] = {
        "chances": {model.probability_names[at]: phrases.label(model.target.classes[at]) for at in model.target.ranked},
        "rules": [rule for rule, _ in outline.policy_rules(model)],
        "paths": {place: [range_text(model, own, index) for index in own.columns] for place, own in endings.items()},
        "cases": {place: phrases.counted(own.cases, "training case") for place, own in endings.items() if own.cases},
    }
    form = learned.form
    if isinstance(form, Additive):
        facts["headings"] = outline.score_names(learned, form)
        facts["bands"] = outline.bands_note(learned, form) if form.scale else ""
        facts["decimals"] = SLIDE_DECIMALS if form.point else None
    return facts
