"""Advice on methods, as text. Commands are never wrapped, so that they can be pasted."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from glasswood.models.phrases import counted, printable
from glasswood.report.layout import hanging

if TYPE_CHECKING:
    from glasswood.workflows.guide.suggestions import Plan, Suggestions


def suggestions_text(result: "Suggestions") -> str:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in result.kinds.items())
    blocks = [f"{counted(result.n_rows, 'row')}. Columns by kind: {kinds}."]
    blocks += [block for plan in result.plans for block in _blocks(plan)]
    if result.notes:
        blocks.append("\n".join(["Notes", *(hanging("  - ", note) for note in result.notes)]))
    return "\n\n".join(blocks)


def _blocks(plan: "Plan") -> Iterator[str]:
    yield "\n".join([plan.title, hanging("  ", plan.lead), *(f"    {printable(line)}" for line in plan.start)])
    for method in plan.suited:
        yield f"  {method.key}: {method.title}\n{hanging('    ', method.why)}\n    {printable(method.command)}"
    if plan.others:
        yield hanging("  Also possible: ", ", ".join(method.key for method in plan.others) + ".")
    if plan.unsuited:
        yield "\n".join(["  Not for this table", *(hanging(f"    {each.key}: ", each.why) for each in plan.unsuited)])
