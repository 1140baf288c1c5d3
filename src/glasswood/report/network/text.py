"""A network as text, and the sentences and tables that its page shares."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glasswood.models.phrases import counted, named, printable
from glasswood.report.estimates import bullets, fixed
from glasswood.report.layout import aligned, hanging, joined

if TYPE_CHECKING:
    from glasswood.exploring.network.result import NetworkAnalysis

NOUNS = {"measures": "item", "constructs": "construct", "edges": "node"}
_SHOWN = 5
_MOST_MEMBERS = 30
_TITLES = {
    "expected_influence": "influence",
    "kept": "resamples that keep it",
    "low": "95% from",
    "high": "to",
}
_SHARES = ("stability", "kept", "density", "first_in_second", "second_in_first")


def headline(result: "NetworkAnalysis") -> str:
    rows = f" from {counted(result.fit['n_rows'], 'row')}" if result.fit else ""
    count = len(result.communities)
    return (
        f"{counted(len(result.nodes), NOUNS[result.kind])}{rows}: {counted(len(result.edges), 'edge')} and "
        f"{count:,} {'community' if count == 1 else 'communities'}."
    )


def findings(result: "NetworkAnalysis") -> list[str]:
    found = []
    for lead, ranked, column in (
        ("Most central", result.central, "strength"),
        ("Best bridges", result.bridges, "bridging"),
    ):
        if ranked[column].round(9).nunique() > 1 or 0 < len(ranked) < len(result.central):
            is_unsteady = result.stability is not None and result.stability.loc[column, "cs"] < 0.25
            found.append(f"{lead}: {named(list(ranked.index[:3]))}{(' (an unstable ranking)' if is_unsteady else '')}.")
    if len(result.edges):
        alone = result.isolated
        found.append(f"Isolated: {named(alone)}." if alone else f"No {NOUNS[result.kind]} is isolated.")
    if result.pairs is not None:
        for relation, lead, link in (("near-duplicate", "Near-duplicates", "≈"), ("within", "Narrower", "within")):
            own = result.pairs[result.pairs["relation"] == relation]
            pairs = [printable(f"{a} {link} {b}") for a, b in own[["first", "second"]].head(3).to_numpy()]
            if pairs:
                found.append(f"{lead}: {'; '.join(pairs)}{(f'; and {len(own) - 3:,} more' if len(own) > 3 else '')}.")
    return found


def cells(column: pd.Series) -> list[str]:
    """Numbers of one column share their decimals, whatever their scale."""
    show: Callable[[Any], str] = printable
    if column.name in _SHARES:
        show = "{:.0%}".format
    elif column.dtype.kind == "f":
        largest = column.abs().max()
        decimals = int(np.clip(2 - np.floor(np.log10(largest)), 0, 12)) if 0 < largest < np.inf else 0
        decimals = (
            2 if 0.1 <= largest < 1 else 0 if column.name == "betweenness" and not (column % 1).any() else decimals
        )
        show = lambda value: fixed(value, decimals)  # noqa: E731
    return ["" if pd.isna(value) else show(value) for value in column.tolist()]


def title(column: str) -> str:
    return _TITLES.get(column, column.replace("_", " "))


def rows(table: pd.DataFrame, lead: str, names: Any, columns: list[str]) -> list[list[str]]:
    """With a heading row. Columns that the table lacks are passed over."""
    own = [[title(name), *cells(table[name])] for name in columns if name in table]
    return list(map(list, zip([lead, *map(printable, names)], *own, strict=True)))


def node_rows(result: "NetworkAnalysis", table: pd.DataFrame, columns: list[str]) -> list[list[str]]:
    return rows(table, NOUNS[result.kind], table.index, columns)


def paired(table: pd.DataFrame, first: str = "source", second: str = "target") -> list[str]:
    return [f"{a} – {b}" for a, b in zip(table[first], table[second], strict=True)]


def link_rows(result: "NetworkAnalysis", most: int) -> list[list[str]]:
    """The best link for each two groups, and then the next best."""
    links = result.missing_links
    ranks = links.groupby(["source_group", "target_group"]).cumcount()
    links = links.loc[ranks.sort_values(kind="stable").index[:most].sort_values()]
    groups = "communities" if result.domains is None else "domains"
    links = links.assign(**{groups: paired(links, "source_group", "target_group")})
    links = links.rename(columns={"before": "nearness now", "after": "with the link"})
    return rows(links, "link", paired(links), [groups, "nearness now", "with the link"])


def community_lines(result: "NetworkAnalysis", most: int) -> dict[str, str]:
    """The largest, in their own order."""
    lines = {}
    for number, own in result.communities.nlargest(most, "size").sort_index().iterrows():
        members = list(map(printable, result.nodes.index[result.nodes["community"].isin([number])]))
        more = f" and {len(members) - _MOST_MEMBERS:,} more" if len(members) > _MOST_MEMBERS else ""
        steady = "" if pd.isna(own.get("stability")) else f" (stability {own['stability']:.0%})"
        lines[str(number)] = ", ".join(members[:_MOST_MEMBERS]) + more + steady
    if len(result.communities) > most:
        lines["…"] = f"and {len(result.communities) - most:,} smaller"
    return lines


def network_text(result: "NetworkAnalysis") -> str:
    def block(caption: str, table: list[list[str]]) -> list[str]:
        return [caption, *aligned(table)] if table[1:] else []

    groups = [hanging(f"{number:>3}  ", text) for number, text in community_lines(result, 15).items()]
    edges = result.edges.head(_SHOWN)
    notes = result.notes
    if result.stability is not None and result.fit and len(edges):
        steadiness = ", ".join(f"{title(str(name))} {fixed(cs)}" for name, cs in result.stability["cs"].items())
        notes = [*notes, f"From {result.fit['bootstraps']:,} resamples. CS coefficients (0.5 is good): {steadiness}."]
    figures = ["degree", "strength", "betweenness", "closeness", "bridge_strength", "bridging"]
    return joined(
        [headline(result), *bullets([*findings(result), *(f"Warning: {each}" for each in result.warnings)])],
        ["Communities:", *groups] if groups else [],
        block("Strongest edges:", rows(edges, "edge", paired(edges), ["weight", "low", "high"])),
        block("Most central:", node_rows(result, result.central.head(_SHOWN), figures)),
        block("Missing links that would join most:", link_rows(result, _SHOWN)),
        bullets(notes),
    )
