"""A stream's account in words, and its tree cut down to a size that can be read."""

import heapq
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glasswood.models.composites import Stack
from glasswood.models.model import Model
from glasswood.models.phrases import counted, printable
from glasswood.models.routes import COLUMN, FIRST_CHILD, LEAF, Routes
from glasswood.models.tree import Tree
from glasswood.report.layout import hanging
from glasswood.streams.run import Streamed, StreamRun

LARGEST_SHOWN = 80
MOST_SHOWN_LEAVES = 16
LISTED_DRIFTS = 5


class Shown(NamedTuple):
    model: Model
    remark: str
    """What is left out of it, if anything."""


def status(run: StreamRun) -> str:
    account = run.progress.account
    if run.n_to_skip:
        return f"Checking the file against the checkpoint: {counted(run.n_to_skip, 'row')} to go"
    if not account.n_rows:
        return "Waiting for the first rows"
    drifts = f"{counted(account.n_drifts, 'drift')}"
    return (
        f"{account.n_rows:,} rows  accuracy {account.accuracy:.1%} (lately {account.recent_accuracy:.1%})  "
        f"{drifts}  {run.rows_a_second:,.0f} rows/s"
    )


def headline(result: Streamed) -> str:
    account = result.account
    return f"Accuracy {account.accuracy:.1%} on {counted(account.n_rows, 'row')}, each answered before it was learned."


def sentences(result: Streamed) -> list[str]:
    account = result.account
    (commonest, repeated) = result.account.baselines.values()
    said = [f"Always the commonest class would score {commonest:.1%}, and the class of the row before {repeated:.1%}."]
    if account.accuracy <= max(commonest, repeated):
        rival = "the commonest class" if commonest >= repeated else "repeating the last class, where that is known"
        said.append(f"The model does not beat {rival}.")
    if latest := ", ".join(f"{row:,}" for row in account.drifts[-LISTED_DRIFTS:]):
        where = "last at" if account.n_drifts > LISTED_DRIFTS else "at"
        rows = "rows" if account.n_drifts > 1 else "row"
        said.append(f"Drift: errors rose {counted(account.n_drifts, 'time')}, {where} {rows} {latest}.")
    else:
        said.append("No drift: errors were never found to rise.")
    if not result.is_finished:
        said.append("The run was stopped before the end of its input.")
    if result.n_resumed:
        said.append(f"It went on from a checkpoint of {counted(result.n_resumed, 'row')}.")
    if result.n_without_target:
        said.append(f"Left out: {counted(result.n_without_target, 'row')} without a target.")
    if result.left_out:
        said.append(f"Columns left out: {', '.join(f'{name} ({why})' for name, why in result.left_out.items())}.")
    return [*map(printable, said + result.notes)]


def shown(result: Streamed) -> Shown:
    model = result.model
    form = result.model.form
    tree = form.members[0] if isinstance(form, Stack) else form
    assert isinstance(tree, Tree)
    said = (
        [f"The model is the mean of {len(form.members):,} trees, and this is the first."]
        if isinstance(form, Stack)
        else []
    )
    if tree.size > LARGEST_SHOWN:
        top = _top(tree)
        said.append(
            f"The tree has {tree.n_leaves:,} {'leaf' if tree.n_leaves == 1 else 'leaves'} and size {tree.size:,}, "
            "so this is an outline: its busiest tests, with the shares of the classes below each. Further tests "
            "and the leaves' own models can give another answer."
        )
        said += ["`glasswood show model.gw` prints it whole."] if tree is form else []
        tree = top
        model = replace(model, learner=f"outline of the {model.learner}")
    return Shown(replace(model, form=tree), " ".join(said))


def stream_text(result: Streamed) -> str:
    model, remark = shown(result)
    lines = [headline(result), *(hanging("- ", sentence) for sentence in sentences(result)), ""]
    return "\n".join([*lines, *([hanging("", remark), ""] if remark else []), model.describe()])


def _top(tree: Tree) -> Tree:
    """The tests that most rows pass through."""
    nodes = tree.routes.nodes
    busiest = [(0.0, 0)]
    kept = set[int]()
    while busiest and len(kept) + 1 < MOST_SHOWN_LEAVES:
        _, node = heapq.heappop(busiest)
        if nodes[node, COLUMN] != LEAF:
            kept.add(node)
            for child in nodes[node, FIRST_CHILD] + np.arange(2):
                heapq.heappush(busiest, (-tree.cases[child], int(child)))
    order = [0]
    rows = []
    for node in order:
        rows.append(nodes[node].copy() if node in kept else np.array([LEAF] + [0] * (nodes.shape[1] - 1)))
        if node in kept:
            rows[-1][FIRST_CHILD] = len(order)
            order += int(nodes[node, FIRST_CHILD]), int(nodes[node, FIRST_CHILD]) + 1
    routes = Routes(np.array(rows), tree.routes.thresholds[order], tree.routes.levels)
    return Tree(routes, tree.values[order], tree.cases[order].round())
