"""A map in words and as text."""

from typing import TYPE_CHECKING

import pandas as pd

from glasswood.data.schema import Column
from glasswood.exploring.map.local_models import HELPS, HURTS, LEAST_TESTED, NO_SIGNAL, LocalComparison
from glasswood.learners.mapper.learner import LEAST_ROWS
from glasswood.models.phrases import (
    amount,
    counted,
    either,
    label,
    level,
    named,
    percent,
    printable,
    rounded,
    with_caution,
)
from glasswood.report.estimates import bullets
from glasswood.report.layout import aligned, hanging, joined
from glasswood.scoring.metrics import Metric

if TYPE_CHECKING:
    from glasswood.exploring.map.result import Map

MOST_LISTED = 30
NOTHING_APART = "like the table as a whole"
Rows = list[list[str]]


def map_text(result: "Map") -> str:
    largest = result.nodes.nlargest(MOST_LISTED, "size").sort_index()
    header, *lines = aligned(node_rows(result, largest))
    apart = (text or NOTHING_APART for text in largest["apart"])
    listed = [
        f"{header}  sets it apart",
        *(hanging(f"{line}  ", text) for line, text in zip(lines, apart, strict=True)),
    ]
    if len(largest) < len(result.nodes):
        listed.append(f"These are the {len(largest)} largest. The result's tables hold them all.")
    blocks = [[shape(result), hanging("", recipe(result)), *bullets(result.notes)], listed]
    if own := result.comparison:
        blocks += [
            [hanging("", headline(own)), *bullets(sentences(own))],
            [hanging("", tested(own)), *aligned(overall_rows(own))],
            [hanging("", SHARES), *aligned(share_rows(own))] if len(own.by_node) else [],
            bullets(legend(own)),
        ]
    return joined(*blocks)


def shape(result: "Map") -> str:
    left = f"; {result.left_out:,} in no node" if result.left_out else ""
    return (
        f"{counted(len(result.nodes), 'node')} and {counted(len(result.edges), 'link')} in "
        f"{counted(result.pieces, 'piece')}, with {counted(result.loops, 'loop')}, "
        f"from {counted(result.n_rows, 'row')}{left}."
    )


def recipe(result: "Map") -> str:
    used = result.settings
    lenses = [
        f"{printable(name)} ({counted(n, 'interval')})" for name, n in zip(result.lens, used["intervals"], strict=True)
    ]
    bandwidth = f", bandwidth {rounded(used['bandwidth'], 3)}" if used["bandwidth"] else ""
    return (
        f"Sliced by {either(lenses, 'and')} with equal {used['spacing']} and {percent(used['overlap'])} overlap"
        f"{bandwidth}; clusterer {printable(used['clusterer'])}; "
        f"{used['distance']} distance on standardised columns."
    )


def node_rows(result: "Map", nodes: pd.DataFrame) -> Rows:
    columns = [["node", *map(str, nodes.index)], ["rows", *(f"{size:,}" for size in nodes["size"])]]
    if result.target and result.target.is_numeric:
        columns.append([f"mean {printable(result.target.name)}", *map(_number, nodes["mean_outcome"])])
    elif result.target:
        pairs = zip(nodes["majority"].tolist(), nodes["majority_share"], strict=True)
        columns.append([printable(result.target.name), *(f"{label(each)} ({percent(share)})" for each, share in pairs)])
    for name, column, means in zip(result.lens, result.lens_columns, ["mean_lens", "mean_lens_2"], strict=False):
        columns.append([printable(name), *(_number(mean, column) for mean in nodes[means])])
    return [list(row) for row in zip(*columns, strict=True)]


def _number(value: float, column: Column | None = None) -> str:
    if column is None or column.kind == "number":
        return rounded(value, 3)
    return level(column, round(value)) if column.has_levels else amount(column, round(value))


def headline(own: LocalComparison) -> str:
    return with_caution(_answer(own), own.giveaway)


def _answer(own: LocalComparison) -> str:
    table = own.table
    if helped := table.index[table["verdict"] == HELPS].tolist():
        return f"Local models help for {either(helped, 'and')}."
    if table["nodes_helped"].any():
        return "Local models show no clear gain overall, but help in some nodes."
    return "There is no evidence that local models help."


def sentences(own: LocalComparison) -> list[str]:
    found = []
    for name, row in own.table.iterrows():
        overall = {
            HELPS: f"better overall, by {gain_text(row, own.metric)}",
            HURTS: f"worse overall, {gain_text(row, own.metric)}",
            NO_SIGNAL: "ahead of the global model, but not clearly of a guess that reads no column",
        }
        parts = [overall[row["verdict"]]] if row["verdict"] in overall else []
        for verdict, word in ((HELPS, "better"), (HURTS, "worse")):
            chosen = own.by_node.index[own.by_node["verdict"] == verdict]
            if nodes := [str(node) for learner, node in chosen if learner == name]:
                parts.append(f"{word} in node{('s' if len(nodes) > 1 else '')} {named(nodes)}")
        found += [f"{name}: {'; '.join(parts)}."] if parts else []
    scores = own.table[["global", "local"]] * (1 if own.metric.higher_is_better else -1)
    helped = scores["local"][own.table["verdict"] == HELPS]
    best = scores["global"].idxmax()
    if len(helped) and scores["global"][best] >= helped.max():
        found.append(f"The global {best} model scores as well or better, with no need of a graph.")
    if own.by_node.empty:
        found.append("No node has the rows and the mix of outcomes to be tested. Try fewer intervals.")
    return found or ["No difference, overall or in any node, is larger than chance would give."]


def tested(own: LocalComparison) -> str:
    splits = "one split" if own.n_splits == 1 else f"{own.n_splits} folds, each with its own graph"
    return (
        f"Both are scored by {own.metric.title} on the same {own.n_held_out:,} held-out rows ({splits}, "
        f"{own.validation}). The graph shown was built from {own.n_trained:,} training rows, and its nodes are tested "
        f"on {own.n_routed:,} others."
    )


def gain_text(row: pd.Series, metric: Metric) -> str:
    gain, low, high = (metric.text(row[name], is_difference=True) for name in ("gain", "gain_low", "gain_high"))
    return f"{('+' if row['gain'] > 0 else '')}{gain} ({low.removesuffix(' points')} to {high.removesuffix(' points')})"


def score_cells(row: pd.Series, metric: Metric) -> list[str]:
    return [metric.text(row["global"]), metric.text(row["local"]), gain_text(row, metric), row["verdict"]]


def overall_rows(own: LocalComparison) -> Rows:
    rows = [[name, *score_cells(row, own.metric)] for name, row in own.table.iterrows()]
    guess = ["baseline", own.metric.text(own.table["baseline"].iloc[0]), "", "", ""]
    return [["learner", "global", "local", "gain", "verdict"], *rows, guess]


SHARES = (
    "The share of nodes whose own model scores better than the global one, by any amount. Unpaired figures set a node "
    "against the global score on all rows, so they also reward a node that is just easier."
)


def share_rows(own: LocalComparison) -> Rows:
    names = ["improved_training", "improved_test", "improved_training_unpaired", "improved_test_unpaired"]
    rows = [
        [name, str(row["nodes_tested"]), *(percent(row[each]) for each in names)] for name, row in own.table.iterrows()
    ]
    return [["learner", "nodes", "training", "held out", "unpaired training", "unpaired held out"], *rows]


def legend(own: LocalComparison) -> list[str]:
    return [
        "Overall, local is the blend of a row's nodes, leaning on the global model in small ones. "
        "In a node, it is that node's own model. A gain above zero favours local.",
        f"Intervals are 95% for all {counted(len(own.table), 'learner')} at once, and in nodes for all "
        f"{counted(len(own.by_node), 'test')} at once. To help, local models must also clearly beat the baseline.",
        f"A node's test needs {LEAST_ROWS} training rows, more than one outcome and {LEAST_TESTED} held-out rows.",
    ]
