"""A frozen model as markup: what `model.html` needs, for each form."""

from collections.abc import Iterable
from itertools import cycle
from typing import TYPE_CHECKING, Any

from glasswood.models import outline
from glasswood.models.additive import Additive
from glasswood.models.notes import notes
from glasswood.models.rules import RuleList
from glasswood.models.totals import totals_table
from glasswood.models.tree import Tree
from glasswood.report.canvas import PALETTE
from glasswood.report.curves import Ranges, column_curves
from glasswood.report.pages import fragment

if TYPE_CHECKING:
    from glasswood.models.model import Model


def model_fragment(model: "Model") -> str:
    return fragment("model.html", drawn=drawing(model, {}))


def drawing(model: "Model", ranges: Ranges | None) -> dict[str, Any]:
    """Without `ranges` there are no curves."""
    shown: dict[str, Any] = {
        "title": outline.title(model),
        "policy": outline.policy_rules(model),
        "policy_note": outline.rules_note(model),
        "colours": _class_colours(model),
    }
    model = model.without_rules
    form = model.form
    sheets = []
    if isinstance(form, Additive) and not form.terms:
        shown["rules"] = [("always", outline.constant_answer(model, form))]
    elif isinstance(form, Additive):
        sheets = [outline.sum_sheet(model, form)]
        shown["sheet"] = sheets[0]
        shown["cuts"] = outline.cut_points(model)
        shown["totals"] = totals_table(model)
        shown["curves"] = {} if ranges is None else column_curves(model, form, ranges)
        shown["scores"] = list(zip(outline.score_names(model, form), cycle(PALETTE)))
    elif isinstance(form, RuleList):
        texts = outline.rule_texts(model, form)
        shown["rules"] = [(f"if {rule}" if rule else "otherwise", answer) for rule, answer in texts]
    elif isinstance(form, Tree):
        shown["branches"] = _with_guides(outline.branches(model))
        sheets = [branch.score for _, branch in shown["branches"] if branch.score]
    else:
        shown["box"] = outline.black_box_text(model)
        if routing := outline.skeleton(model):
            shown["branches"] = _with_guides(outline.branches(*routing))
    shown["notes"] = notes(model, sheets)
    shown["has_weights_of_evidence"] = any(sheet.has_weights_of_evidence for sheet in sheets)
    return shown


def _class_colours(model: "Model") -> list[str]:
    colours = [PALETTE[index % len(PALETTE)] for index in range(len(model.target.classes))]
    return colours[::-1] if len(colours) == 2 and model.decision.positive else colours


def _with_guides(branches: Iterable[outline.Branch]) -> list[tuple[list[bool], outline.Branch]]:
    """Each branch, and for each level above it whether a line runs on down to a later sibling."""
    rows = []
    continues = [False]
    for branch in branches:
        del continues[branch.depth :]
        rows.append((continues[1:], branch))
        continues.append(not branch.is_last)
    return rows
