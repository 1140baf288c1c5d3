"""A model as plain text."""

from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import TYPE_CHECKING

from glasswood.models import outline
from glasswood.models.additive import Additive
from glasswood.models.notes import notes
from glasswood.models.phrases import counted, printable
from glasswood.models.rules import RuleList
from glasswood.models.sheet_text import sheet_lines, totals_lines
from glasswood.models.totals import totals_table
from glasswood.models.tree import Tree

if TYPE_CHECKING:
    from glasswood.models.model import Model

NOTE_WIDTH = 100


def describe(model: "Model") -> str:
    title = outline.title(model)
    policy = list(_policy_lines(model))
    giveaway = model.record and model.record.giveaway
    caution = [*_wrapped(f"Caution: {printable(giveaway.text)}"), ""] if giveaway else []
    model = model.without_rules
    form = model.form
    sheets = []
    if isinstance(form, Additive) and not form.terms:
        body = [f"always {_answer(outline.constant_answer(model, form))}"]
    elif isinstance(form, Additive):
        sheets = [outline.sum_sheet(model, form)]
        body = [*sheet_lines(sheets[0]), *_cut_lines(model), *totals_lines(totals_table(model))]
    elif isinstance(form, Tree):
        branches = list(outline.branches(model))
        sheets = [branch.score for branch in branches if branch.score]
        body = list(_tree_lines(branches))
    elif isinstance(form, RuleList):
        body = [
            f"{number}. {f'if {rule}' if rule else 'otherwise'} → {_answer(answer)}"
            for number, (rule, answer) in enumerate(outline.rule_texts(model, form), 1)
        ]
    else:
        body = wrap(outline.black_box_text(model), NOTE_WIDTH)
        if routing := outline.skeleton(model):
            body += ["", *_tree_lines(outline.branches(*routing))]
    return "\n".join([title, "", *caution, *policy, *body, "", *_wrapped(" ".join(notes(model, sheets)))]).rstrip()


def _wrapped(text: str) -> list[str]:
    return wrap(text, NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)


def _policy_lines(model: "Model") -> Iterator[str]:
    if rules := outline.policy_rules(model):
        yield "Policy rules:"
        yield from (f"{number}. if {rule} → {given.text}" for number, (rule, given) in enumerate(rules, 1))
        yield from [*wrap(outline.rules_note(model), NOTE_WIDTH), ""]


def _answer(answer: outline.Answer) -> str:
    return f"{answer.text} ({answer.detail})" if answer.detail else answer.text


def _cut_lines(model: "Model") -> Iterator[str]:
    if cuts := outline.cut_points(model):
        width = max(len(cut) for cut, _ in cuts)
        yield from ["", "Cut points of the score:", *(f"{cut:>{width}}  {words}" for cut, words in cuts)]


def _tree_lines(branches: Iterable[outline.Branch]) -> Iterator[str]:
    margins = [""]
    for branch in branches:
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
            lines = [*sheet_lines(branch.score, spaced=False), *_wrapped(branch.score.blanks)]
            yield from (f"{margins[-1]}  {each}" for each in lines)
