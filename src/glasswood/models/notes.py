"""The notes under a printed model: how to read it, and what it does with blanks, new levels and chances."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from glasswood.models import outline, phrases
from glasswood.models.additive import Additive
from glasswood.models.axes import SLIDE
from glasswood.models.factors import Condition, OneOf, Threshold
from glasswood.models.parts import sums_of
from glasswood.models.phrases import BLANK_NOTE, label, printable
from glasswood.models.row_labels import is_run, whole_number_cuts
from glasswood.models.rules import RuleList
from glasswood.models.sheet import Sheet
from glasswood.models.shown import is_slope_on_flag
from glasswood.models.totals import has_whole_totals, pass_mark
from glasswood.models.tree import Tree

if TYPE_CHECKING:
    from glasswood.models.model import Model

HOW_TO_ADD = "Add one row from each block to the start."


def notes(model: "Model", sheets: list[Sheet]) -> list[str]:
    """`sheets` are those of all the model's sums."""
    form = model.form
    said = []
    if sums := sums_of(form):
        said.append(_link_note(model, sums[0]))
    if isinstance(form, Additive) and form.scale:
        said.append(outline.bands_note(model, form))
    if isinstance(form, Tree) and form.scores:
        said.append("A score is the sum printed above the branches that test it.")
    if isinstance(form, RuleList):
        said.append("The first rule that matches decides.")
    if model.ranker:
        said.append(ranker_note(model.ranker))
    said += _condition_notes(model)
    said += _row_notes(model, sheets)
    said += _order_notes(model, sheets)
    if any(weight != phrases.significant(weight) for own in sums if not own.point for weight in own.weights.flat):
        said.append("Points are shown to four significant digits.")
    return [*said, *_derived_notes(model), *decision_notes(model), *_pass_mark_notes(model)]


def ranker_note(ranker: "Model") -> str:
    return f"A watchlist takes its chances and reasons from a scorecard of {phrases.named(ranker.columns_)}."


def _tested_columns(model: "Model") -> frozenset[int]:
    """Those that a tree's tests or a list's rules read, but for words, which are never blank or new."""
    form = model.form
    read = form.routes.columns if isinstance(form, Tree) else form.columns if isinstance(form, RuleList) else ()
    return frozenset(index for index in read if not model.schema.columns[index].word)


def _conditions(model: "Model") -> Iterable[Condition]:
    form = model.form
    if isinstance(form, RuleList):
        return (condition for rule in form.rules for condition in rule)
    if not isinstance(form, Tree):
        return ()
    tests = (node for node in range(len(form.routes)) if node not in form.scores and form.routes.children(node))
    return (form.routes.condition(node, at) for node in tests for at in range(len(form.routes.children(node))))


def _condition_notes(model: "Model") -> Iterator[str]:
    tested = _tested_columns(model)
    conditions = [each for each in _conditions(model) if each.column in tested]
    on_values = [each for each in conditions if isinstance(each, Threshold | OneOf)]
    is_tree = isinstance(model.form, Tree)
    has_marks = bool(tested) if is_tree else any(each.blank for each in on_values)
    if has_marks:
        yield BLANK_NOTE
    if not is_tree and not all(each.blank for each in on_values):
        yield f"A blank meets no {'other ' if has_marks else ''}condition on its value."
    if any(model.schema.columns[index].kind == "category" for index in tested):
        yield f"A new level is none of those named{'; if no branch takes it, it goes as a blank' if is_tree else ''}."
    # A tree needs no words for a new level where it goes as a blank.
    negated = {
        each.column for each in on_values if isinstance(each, OneOf) and each.negated and not (is_tree and each.blank)
    }
    for column in (model.schema.columns[index] for index in sorted(negated)):
        if len(column.levels) == 2:
            yield f"Levels of {printable(column.name)}: {phrases.level(column, 0)}; {phrases.level(column, 1)}."
    if any(phrases.parts_a_flag(each, model.profiles.get(each.column)) for each in conditions):
        yield f"In a test for 0 or 1, any amount over {phrases.FLAG_CUT} counts as 1, and any other as 0."


def _row_notes(model: "Model", sheets: list[Sheet]) -> Iterator[str]:
    columns = model.schema.columns
    axes = [axis for sheet in sheets for part in sheet.card.parts for axis in part.axes]
    rows = [row for axis in axes for row in axis.rows]
    is_tallied = any(sheet.figure_headings for sheet in sheets)
    if any(row.slides for row in rows):
        counting = ", and a case is counted at the nearer row" if is_tallied else ""
        yield f'Points run in a straight line from the row above to one that says "{SLIDE}"{counting}.'
    sloped = [part for sheet in sheets for part in sheet.card.parts if part.has_rate]
    flags = [part for part in sloped if is_slope_on_flag(model, part)]
    if len(flags) < len(sloped):
        yield 'An "each" row is multiplied out for every amount.'
    if names := dict.fromkeys(phrases.subject(columns[part.axes[0].column]) for part in flags):
        yield f"Any other amount lies on the straight line through 0 and 1: {'; '.join(names)}."
    if any(columns[axis.column].word for axis in axes):
        yield "A text gets the row of every word that it mentions."
    if is_tallied and any(table.across for sheet in sheets for table in sheet.tables):
        yield "A grid gives each cell's cases and outcome beside its points."
    cuts = [whole_number_cuts(columns[axis.column], axis.rows, model.profiles.get(axis.column)) for axis in axes]
    if any(cut is not None for cut in cuts):
        yield "An amount that no row names takes the next row up, or else the last."
    if halved := dict.fromkeys(columns[axis.column].name for axis, cut in zip(axes, cuts, strict=True) if cut):
        yield f"First round these to whole numbers, with halves down: {printable('; '.join(halved))}."
    if isinstance(model.form, Additive):
        yield from (sheet.blanks for sheet in sheets if sheet.blanks)
    unlisted = []
    if any(axis.rows[-1].kind != "blank" and not columns[axis.column].word for axis in axes):
        unlisted.append("blank")
    if any(columns[axis.column].kind == "category" and not columns[axis.column].word for axis in axes):
        unlisted.append("new level")
    if unlisted:
        note = f"{' or '.join(unlisted)} with no row adds 0"
        if not any(sheet.blanks for sheet in sheets):
            yield f"A {note}."
        elif isinstance(model.form, Tree):
            yield f"A {note}, unless its sum says otherwise."
        else:
            yield f"Any other {note}."


def _order_notes(model: "Model", sheets: list[Sheet]) -> Iterator[str]:
    columns = model.schema.columns
    axes = [axis for sheet in sheets for part in sheet.card.parts for axis in part.axes]
    in_runs = {axis.column for axis in axes if any(is_run(columns[axis.column], row) for row in axis.rows)}
    for index in sorted(in_runs | _tested_columns(model)):
        if columns[index].kind == "ordered":
            yield f"Order of {printable(columns[index].name)}: {' < '.join(map(printable, columns[index].levels))}."
    if model.form.readable and any(columns[index].kind == "ordered" for index in model.form.columns):
        yield "A level outside its column's order counts as blank."


def _derived_notes(model: "Model") -> list[str]:
    hows = {derived.how for index in model.form.columns if (derived := model.schema.columns[index].derived)}
    said = {
        "A text mentions a word if it holds it whole, in any case; a blank mentions nothing.": "word" in hows,
        "Sentiment is VADER's score, from -1 to 1.": "sentiment" in hows,
        "A logarithm or power that is not defined counts as blank.": not hows.isdisjoint(["log", "log1p", "power"]),
    }
    return [note for note, applies in said.items() if applies and model.form.readable]


def _link_note(model: "Model", additive: Additive) -> str:
    name = outline.score_names(model, additive)[0]
    if additive.link == "identity":
        if additive.point in (None, 1):
            return f"{HOW_TO_ADD} The total is {name}." if additive is model.form else HOW_TO_ADD
        return f"{HOW_TO_ADD} Each point is worth {phrases.exact(additive.point or 1)} of {name}."
    if not phrases.has_letters(name):
        name = f"{printable(model.target.name)} = {name}"
    doubling = phrases.rounded(math.log(2) / additive.point, 12) if additive.point else ""
    odds = f"2^(total / {doubling})" if doubling else "exp(total)"
    anchor = additive.anchor
    if additive.scale:
        above = f"2^((score - cut point) / {doubling})" if doubling else "exp(score - cut point)"
        note = f"{HOW_TO_ADD} The odds of a level above a cut point are {above} to 1."
        if anchor:
            note += f" A score of {phrases.exact(anchor.total)} is {phrases.exact(anchor.odds)} to 1 at the first cut."
        if others := outline.score_names(model, additive)[1:]:
            note += (
                f" This holds within the order. The odds of {phrases.either(others)} against all of those "
                f"are {odds} to 1, by the total under that heading."
            )
        return note
    if anchor:
        return (
            f"{HOW_TO_ADD} At a total of {phrases.exact(anchor.total)} the odds of {name} are "
            f"{phrases.exact(anchor.odds)} to 1, and every {doubling} points more double them."
        )
    if additive.link == "softmax":
        return f"{HOW_TO_ADD} Each class has its own total. Chances are in proportion to {odds}."
    return f"{HOW_TO_ADD} The odds of {name} are {odds} to 1, so a total of 0 is an even chance."


def _pass_mark_notes(model: "Model") -> Iterator[str]:
    """A cut-off or costs as a total of points."""
    form = model.form
    if model.decision.cutoff is None and model.decision.costs is None:
        return
    if not (isinstance(form, Additive) and form.point and form.link == "logit" and form.terms):
        return
    if (mark := pass_mark(model, form)) is not None:
        unit = "whole points" if has_whole_totals(form) else "points"
        yield f"In {unit}, that is {outline.score_names(model, form)[0]} from a total of {phrases.exact(mark)}."


def decision_notes(model: "Model") -> list[str]:
    decision = model.decision
    classes = [label(each) for each in model.target.classes]
    if decision.cutoff is not None:
        chosen = classes[decision.positive]
        other = classes[1 - decision.positive]
        return [f"Decides {chosen} when its chance is {phrases.exact(decision.cutoff)} or more, otherwise {other}."]
    if decision.costs is not None:
        prices = [
            f"{phrases.exact(price)} for deciding {classes[decided]} when it is {classes[actual]}"
            for actual, row in enumerate(decision.costs)
            for decided, price in enumerate(row)
            if price != (actual != decided) or (len(classes) == 2 and price)
        ]
        rest = ["1 for any other error"] if len(classes) > 2 else []
        return [f"Decides for the lowest expected cost: {'; '.join(prices + rest)}."]
    tie = f", and for {classes[0]} at a tie" if len(classes) == 2 and getattr(model.form, "point", None) else ""
    return [f"Decides for the most probable class{tie}."] if len(classes) > 1 else []
