"""A frozen model as markup: what `model.html` needs, for each form."""

from itertools import groupby
from typing import Any, NamedTuple

from glasswood.models import outline
from glasswood.models.additive import Additive
from glasswood.models.model import Model
from glasswood.models.phrases import label, printable
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree
from glasswood.report.canvas import PALETTE
from glasswood.report.curves import Ranges, column_curves
from glasswood.report.pages import fragment

WIDEST_HEADING = 12


class Group(NamedTuple):
    """Adjacent lines of a sum that read the same column, or that are products."""

    title: str
    lines: list[tuple[list[str], str]]
    curve: str


def model_fragment(model: Model) -> str:
    return fragment("model.html", drawn=drawing(model, {}))


def drawing(model: Model, ranges: Ranges | None) -> dict[str, Any]:
    """Without `ranges` there are no curves."""
    title = f"{printable(model.learner)} model of {printable(model.target.name)}, size {model.size_:,}"
    policy, model = outline.policy_rules(model), model.without_rules
    form = model.form
    shown: dict[str, Any] = {
        "title": title,
        "policy": policy,
        "policy_note": outline.rules_note(model),
        "cuts": outline.cut_points(model),
        "notes": outline.notes(model),
        "classes": [label(each) for each in model.target.classes],
        "colours": _class_colours(model),
    }
    if isinstance(form, Additive) and not form.terms:
        return shown | {"rules": [("always", outline.constant_answer(model, form))]}
    if isinstance(form, Additive):
        total = outline.sum_of(model, form)
        groups = _groups(model, total, {} if ranges is None else column_curves(model, form, ranges))
        digits = max(len(cell) for cells in total.cells for cell in cells)
        digits = max(digits, *(min(len(each), WIDEST_HEADING) for each in total.headings)) if form.scale else digits
        points = outline.points_table(model)
        return shown | {
            "total": total,
            "headings": total.headings,
            "groups": groups,
            "digits": digits,
            "score_colours": PALETTE if form.scale else shown["colours"],
            "points": points,
        }
    if isinstance(form, RuleList):
        texts = outline.rule_texts(model, form)
        return shown | {"rules": [(f"if {rule}" if rule else "otherwise", answer) for rule, answer in texts]}
    if isinstance(form, Tree):
        return shown | {"branches": _with_guides(model)}
    routing = outline.skeleton(model)
    return shown | {"box": outline.black_box_text(model)} | ({"branches": _with_guides(*routing)} if routing else {})


def _class_colours(model: Model) -> list[str]:
    colours = [PALETTE[index % len(PALETTE)] for index in range(len(model.target.classes))]
    return colours[::-1] if len(colours) == 2 and model.decision.positive else colours


def _groups(model: Model, total: outline.Sum, curves: dict[int, Any]) -> list[Group]:
    def subject(row: int) -> int | None:
        first, *others = total.columns[row]
        return None if others else model.schema.source(first) if model.schema.columns[first].word else first

    groups = [Group("", [(total.cells[0], total.labels[0])], "")]
    for column, rows in groupby(range(1, len(total.cells)), subject):
        lines = [(total.cells[row], total.labels[row]) for row in rows]
        if column is None:
            groups.append(Group("two columns together", lines, ""))
        else:
            groups.append(Group(printable(model.schema.columns[column].name), lines, curves.pop(column, "")))
    return groups


def _with_guides(
    model: Model, answers: dict[int, outline.Answer] | None = None
) -> list[tuple[list[bool], outline.Branch]]:
    """Each branch, and for each level above it whether a line runs on down to a later sibling."""
    rows, continues = [], [False]
    for branch in outline.branches(model, answers):
        del continues[branch.depth :]
        rows.append((continues[1:], branch))
        continues.append(not branch.is_last)
    return rows
