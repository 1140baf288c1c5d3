"""A model as plain text."""

from collections.abc import Iterator
from textwrap import wrap

from glasswood.models import outline
from glasswood.models.additive import Additive
from glasswood.models.model import Model
from glasswood.models.phrases import counted, printable
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree

NOTE_WIDTH = 100
POINTS_COLUMNS = 7


def describe(model: Model) -> str:
    title = f"{printable(model.learner)} model of {printable(model.target.name)}, size {model.size_:,}"
    policy, model = list(_policy_lines(model)), model.without_rules
    form = model.form
    if isinstance(form, Additive):
        constant = [f"always {_answer(outline.constant_answer(model, form))}"] if not form.terms else []
        body = constant or [*_sum_lines(outline.sum_of(model, form)), *_points_lines(model)]
    elif isinstance(form, Tree):
        body = list(_tree_lines(model))
    elif isinstance(form, RuleList):
        body = [
            f"{number}. {f'if {rule}' if rule else 'otherwise'} → {_answer(answer)}"
            for number, (rule, answer) in enumerate(outline.rule_texts(model, form), 1)
        ]
    else:
        body = wrap(outline.black_box_text(model), NOTE_WIDTH)
        if routing := outline.skeleton(model):
            body += ["", *_tree_lines(*routing)]
    notes = wrap(" ".join(outline.notes(model)), NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join([title, "", *policy, *body, "", *notes]).rstrip()


def _policy_lines(model: Model) -> Iterator[str]:
    if rules := outline.policy_rules(model):
        yield "Policy rules:"
        yield from (f"{number}. if {rule} → {given.text}" for number, (rule, given) in enumerate(rules, 1))
        yield from [*wrap(outline.rules_note(model), NOTE_WIDTH), ""]


def _answer(answer: outline.Answer) -> str:
    return f"{answer.text} ({answer.detail})" if answer.detail else answer.text


def _sum_lines(total: outline.Sum) -> Iterator[str]:
    rows = [total.headings, *total.cells]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for cells, words in zip(rows, ["", *total.labels], strict=True):
        yield "  ".join([*(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)), words]).rstrip()


def _points_lines(model: Model) -> Iterator[str]:
    if cuts := outline.cut_points(model):
        width = max(len(cut) for cut, _ in cuts)
        yield from ["", "Cut points of the score:", *(f"{cut:>{width}}  {words}" for cut, words in cuts)]
    if table := outline.points_table(model):
        yield from ["", "Total points, and the chance that they give:"]
        height = -(-len(table) // POINTS_COLUMNS)
        for row in range(height):
            yield "   ".join(f"{total:>4} {chance:<6}" for total, chance in table[row::height]).rstrip()


def _tree_lines(model: Model, answers: dict[int, outline.Answer] | None = None) -> Iterator[str]:
    margins = [""]
    for branch in outline.branches(model, answers):
        line = "always" if branch.is_leaf else ""
        if branch.depth:
            del margins[branch.depth :]
            line = f"{margins[-1]}{'└─' if branch.is_last else '├─'} {branch.subject} {branch.requirement}"
            margins.append(margins[-1] + ("   " if branch.is_last else "│  "))
        if branch.is_leaf:
            given = _answer(branch.answer) if branch.answer else f"the sum below, from {counted(branch.cases, 'case')}"
            line += f" → {given}"
        if line:
            yield line
        if branch.score:
            yield from (f"{margins[-1]}  {each}" for each in _sum_lines(branch.score))
