"""A form that runs the recommended model in the page, on its exported JavaScript."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup
from msgspec.structs import replace

from glasswood.answers.paths import all_places, ending, range_text
from glasswood.data.encoding import level_text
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
    fields, learned = [], model.without_rules
    scored = [index for index in model.inputs.from_text if not model.schema.columns[index].word]
    for index in [*model.inputs.given, *scored]:
        column, profile = model.schema.columns[index], model.profiles.get(index)
        if profile is None:
            fields.append((column, ""))
            continue
        if column.kind == "category" and index not in learned.form.columns:  # It may hold only the rules' levels.
            fields.append((replace(column, levels=(*column.levels, OTHER_LEVEL)), OTHER_LEVEL))
            continue
        start = column.levels[int(profile.typical)] if column.has_levels else level_text(profile.typical)
        fields.append((column, phrases.amount(column, profile.typical)[:10] if column.kind == "date" else start))
    form, endings = learned.form, {place: ending(learned, place) for place in all_places(learned)}
    facts: dict[str, Any] = {
        "columns": [column.name for column, _ in fields],
        "chances": {model.probability_names[at]: phrases.label(model.target.classes[at]) for at in model.target.ranked},
        "rules": [rule for rule, _ in outline.policy_rules(model)],
        "bands": outline.bands_note(learned, form) if isinstance(form, Additive) and form.scale else "",
        "paths": {place: [range_text(model, own, index) for index in own.columns] for place, own in endings.items()},
        "cases": {place: phrases.counted(own.cases, "training case") for place, own in endings.items() if own.cases},
        "lines": [],
    }
    if isinstance(form, Additive):
        weights = [form.intercept * outline.direction(model, form), *form.weights * outline.direction(model, form)]
        total = outline.sum_of(learned, form)
        facts |= {
            "headings": total.headings,
            "lines": [[words, own.tolist()] for words, own in zip(total.labels, weights, strict=True)],
        }
    behaviour = files("glasswood.report").joinpath("templates/what_if.js").read_text("utf-8")
    script = (
        f"{javascript(build(model, 3, with_workings=True))}const facts = {htmlsafe_json_dumps(facts)};\n{behaviour}"
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"fields": fields, "script": Markup(script), "digest": digest}
