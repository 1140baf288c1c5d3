"""Reading networks that are written down: constructs with their measures, and lists of edges."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_levels, encode_numbers
from glasswood.data.frames import as_frame, require_columns
from glasswood.errors import GlasswoodError
from glasswood.models.phrases import counted, named, printable

MOST_NODES = 3000
MOST_EDGES = 200_000
_WIDEST_RATIO = 1e12
_ENDS = {
    "constructs": [("construct", "measure"), ("constructs", "measures"), ("construct", "item")],
    "edges": [("source", "target"), ("from", "to"), ("node1", "node2")],
}
_OPTIONAL = {
    "weight": ("weight", "weights", "loading", "membership"),
    "domain": ("domain", "domains"),
    "source_domain": ("source_domain", "from_domain"),
    "target_domain": ("target_domain", "to_domain"),
}


class Listing(NamedTuple):
    kind: str
    """constructs or edges."""
    nodes: pd.Index
    entries: pd.DataFrame
    """first, second and weight: a construct and a measure, or an edge's ends. Each pair comes once."""
    domains: dict[str, str]
    notes: list[str]


def find_columns(frame: pd.DataFrame, stated: Mapping[str, str | None]) -> tuple[str, dict[str, str]]:
    """The kind of table, and its columns by role: those stated, or else those with the usual names."""
    given = {role: str(name) for role, name in stated.items() if name is not None}
    for role, name in given.items():
        require_columns(frame, [name], f"the {role}")
    if given.keys() & {"construct", "measure"} and given.keys() & {"source", "target"}:
        raise GlasswoodError("Name a construct and a measure column, or a source and a target column, but not both.")
    usual = {name.strip().casefold().replace(" ", "_"): name for name in frame.columns}
    asked = [kind for kind, pairs in _ENDS.items() if given.keys() & set(pairs[0])]
    for kind in asked or _ENDS:
        roles = _ENDS[kind][0]
        for pair in _ENDS[kind]:
            first, second = (given.get(role, usual.get(name)) for role, name in zip(roles, pair, strict=True))
            if first is not None and second is not None:
                if first == second:
                    raise GlasswoodError(f"{first!r} is both the {roles[0]} and the {roles[1]}. Name two columns.")
                found = {
                    role: usual[name] for role, names in _OPTIONAL.items() for name in names[::-1] if name in usual
                }
                found = {role: name for role, name in found.items() if name not in (first, second)}
                return kind, found | given | {"first": first, "second": second}
    if given:
        raise GlasswoodError(
            "Name both --construct and --measure, or both --source and --target (Python: construct=, measure=, "
            "source=, target=). For a table of measures, give domains by --domains."
        )
    return "measures", {}


def read_listing(frame: pd.DataFrame, kind: str, columns: dict[str, str]) -> Listing:
    first, second = (_names(frame[columns[role]]) for role in ("first", "second"))
    roles = _ENDS[kind][0]
    notes = [f"Read as {kind}: {printable(columns['first'])} is the {roles[0]} and "]
    notes[0] += f"{printable(columns['second'])} the {roles[1]}; "
    notes[0] += f"{printable(columns['weight'])} is the weight." if "weight" in columns else "every weight is 1."
    if unused := [name for name in frame.columns if name not in columns.values()]:
        notes.append(f"Not used: {named(unused)}. To name the columns: --weight, --domain (Python: weight=, domain=).")
    weights = encode_numbers(frame[columns["weight"]]) if "weight" in columns else np.ones(len(frame))
    table = pd.DataFrame({"first": first, "second": second, "weight": weights})
    if (is_unnamed := first.isna() & second.notna()).any():
        row = is_unnamed.argmax()
        raise GlasswoodError(
            f"Row {row + 1} has no {roles[0]} in {columns['first']!r} for {second[row]!r}. Fill it in on every row."
        )
    if (is_unweighted := second.notna() & ~np.isfinite(weights)).any():
        row = is_unweighted.argmax()
        raise GlasswoodError(
            f"Row {row + 1} has no weight in {columns['weight']!r} for {first[row]!r} and {second[row]!r}. "
            "Give a number, or delete the row."
        )
    ends = ["first"] if kind == "constructs" else ["first", "second"]
    nodes = pd.Index(pd.Series(table[ends].to_numpy().ravel()).dropna().unique(), name="node")
    if not 2 <= len(nodes) <= MOST_NODES:
        raise GlasswoodError(f"The table names {counted(len(nodes), 'node')}. A network needs 2 to {MOST_NODES:,}.")
    spellings = defaultdict(list)
    for name in pd.concat([first, second]).dropna().unique() if kind == "edges" else second.dropna().unique():
        spellings[name.casefold()].append(name)
    if alike := [" / ".join(own) for own in spellings.values() if len(own) > 1]:
        notes.append(f"Kept apart, though they differ only in capitals: {named(alike)}.")
    domains = _domains(frame, table, kind, columns, notes)
    return Listing(kind, nodes, _entries(table.dropna(), kind, notes), domains, notes)


def read_domains(given: Any, nodes: pd.Index) -> dict[str, str]:
    """From node to domain, from domain to nodes, or a table whose first two columns are node and domain."""
    if isinstance(given, Mapping | pd.Series):
        pairs = [
            pair
            for key, value in given.items()
            for pair in ([(each, key) for each in value] if pd.api.types.is_list_like(value) else [(key, value)])
        ]
        table = pd.DataFrame(pairs, columns=["node", "domain"], dtype=object)
    elif not hasattr(given, "columns") or (table := as_frame(given)[0]).shape[1] < 2:
        raise GlasswoodError("Give domains as a table of two columns, node and domain, or as a dict.")
    table = pd.DataFrame({"node": _names(table.iloc[:, 0]), "domain": _names(table.iloc[:, 1])})
    table = table.dropna().drop_duplicates()
    if len(repeated := table["node"][table["node"].duplicated()]):
        name = repeated.iloc[0]
        raise GlasswoodError(f"{name!r} is given more than one domain. Give each node one.")
    stated = dict(table.to_numpy().tolist())
    if not (domains := {node: stated[node.strip()] for node in nodes if node.strip() in stated}):
        raise GlasswoodError(f"The domains name none of the nodes, such as {nodes[0]!r}. Put the nodes' names first.")
    return domains


def require_few_edges(count: int) -> None:
    if count > MOST_EDGES:
        raise GlasswoodError(f"The network has over {MOST_EDGES:,} edges, which is the limit. Leave out the weakest.")


def _names(column: pd.Series) -> pd.Series:
    codes, texts = distinct_levels(column)
    return pd.Series(np.array([*(text.strip() or None for text in texts), None], object)[codes], dtype=object)


def _entries(table: pd.DataFrame, kind: str, notes: list[str]) -> pd.DataFrame:
    if kind == "edges":
        if (is_loop := table["first"] == table["second"]).any():
            notes.append(f"Left out {counted(is_loop.sum(), 'edge')} from a node to itself.")
        table = table[~is_loop]
        ends = np.sort(table[["first", "second"]].to_numpy(), axis=1)
        table = table.assign(first=ends[:, 0], second=ends[:, 1])
    elif (table["weight"] < 0).any():
        notes.append("A negative weight counts by its size: a reversed measure belongs to its construct all the same.")
        table = table.assign(weight=table["weight"].abs())
    merged = table.groupby(["first", "second"], sort=False, as_index=False)["weight"].mean()
    if len(merged) < len(table):
        notes.append(f"{counted(len(table) - len(merged), 'row')} repeated a pair, which takes its mean weight.")
    merged = merged[merged["weight"] != 0]
    if (sizes := merged["weight"].abs()).max() > _WIDEST_RATIO * sizes.min() or sizes.min() < 1e-100:
        raise GlasswoodError(
            f"The weights run from {sizes.min():.3g} to {sizes.max():.3g}, too far apart or too small to add up. "
            "Round the smallest to 0, or rescale them."
        )
    return merged


def _domains(
    frame: pd.DataFrame, table: pd.DataFrame, kind: str, columns: dict[str, str], notes: list[str]
) -> dict[str, str]:
    """A node that is listed under several takes the one where most of its weight lies."""
    owners = {"domain": "first"} | ({"source_domain": "first", "target_domain": "second"} if kind == "edges" else {})
    sizes = table["weight"].abs()
    claims = [
        pd.DataFrame({"node": table[end], "domain": _names(frame[columns[role]]), "size": sizes})
        for role, end in owners.items()
        if role in columns
    ]
    if not claims:
        return {}
    totals = pd.concat(claims).groupby(["node", "domain"], as_index=False)["size"].sum()
    totals = totals.sort_values("size", kind="stable")
    if several := list(totals["node"][totals["node"].duplicated()].unique()):
        notes.append(f"Listed under several domains, and placed where most of the weight lies: {named(several)}.")
    return dict(zip(totals["node"], totals["domain"], strict=True))
