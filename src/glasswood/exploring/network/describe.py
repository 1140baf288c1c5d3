"""The tables that every kind of network has."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list
from glasswood.errors import GlasswoodError, suggest
from glasswood.exploring.network.centrality import centralities
from glasswood.exploring.network.communities import modularity
from glasswood.exploring.network.joining import missing_links
from glasswood.exploring.network.result import NetworkAnalysis
from glasswood.models.phrases import named


@dataclass(frozen=True)
class NodeGroups:
    """The groups that bridges and missing links join: the domains if there are any, or else the communities."""

    names: pd.Series
    between: list[Any] | None
    has_domains: bool

    @classmethod
    def of(cls, nodes: pd.Index, found: np.ndarray, domains: dict[str, str], between: Any) -> NodeGroups:
        names = pd.Series(domains).reindex(nodes) if domains else _numbered(found, nodes)
        if between is None:
            return cls(names, None, bool(domains))
        known = {str(each): each for each in names.dropna().unique()}
        wanted = list(map(str, as_list(between)))
        if len(wanted) != 2 or wanted[0] == wanted[1]:
            raise GlasswoodError(f"between is {between!r}. Name two different domains or communities.")
        for name in wanted:
            if name not in known:
                raise GlasswoodError(
                    f"There is no {'domain' if domains else 'community'} {name!r}. {suggest(name, known)}"
                )
        return cls(names, [known[name] for name in wanted], bool(domains))

    @property
    def codes(self) -> np.ndarray:
        return pd.factorize(self.names)[0] + 1


def describe(
    kind: str, weights: np.ndarray, found: np.ndarray, grouping: NodeGroups, notes: list[str]
) -> NetworkAnalysis:
    """Edges are in the order of the upper triangle, by their index."""
    names = grouping.names.index.rename("node")
    figures, distances = centralities(weights, grouping.codes)
    nodes = pd.DataFrame({"community": _numbered(found, names), **figures, "isolated": found == 0}, names)
    first, second = np.nonzero(np.triu(weights))
    edges = pd.DataFrame({"source": names[first], "target": names[second], "weight": weights[first, second]})
    links, remarks = missing_links(weights, distances, grouping.names, grouping.between)
    domains = None
    if grouping.has_domains:
        nodes.insert(0, "domain", grouping.names)
        domains = _domain_table(edges, grouping.names)
        if homeless := list(names[grouping.names.isna()]):
            remarks.append(f"In no domain: {named(homeless)}.")
    sizes = np.abs(weights)
    is_same = found == found[:, None]
    parts = nodes.assign(inside=sizes.sum(axis=1, where=is_same), members=names).groupby("community")
    communities = pd.DataFrame(
        {
            "size": parts.size(),
            "share_inside": parts["inside"].sum() / parts["strength"].sum(),
            "most_central": parts["inside"].idxmax(),
            "members": parts["members"].agg(lambda own: ", ".join(own)),
        }
    )
    edges = edges.sort_values("weight", key=np.abs, ascending=False, kind="stable")
    matrix = pd.DataFrame(weights, names, names)
    quality = modularity(weights, found)
    return NetworkAnalysis(kind, nodes, edges, matrix, communities, quality, domains, links, [], [*notes, *remarks])


def _numbered(found: np.ndarray, nodes: pd.Index) -> pd.Series:
    return pd.Series(found, nodes, "Int64").mask(found == 0)


def _domain_table(edges: pd.DataFrame, domains: pd.Series) -> pd.DataFrame:
    """A row for each domain or pair of domains that has edges."""
    codes, names = pd.factorize(domains, sort=True)
    ends = np.sort([codes[domains.index.get_indexer(edges[end])] for end in ("source", "target")], axis=0)
    table = pd.DataFrame({"first": ends[0], "second": ends[1], "size": edges["weight"].abs()})[ends[0] >= 0]
    table = table.groupby(["first", "second"], as_index=False)["size"].agg(edges="size", strength="sum")
    first = table["first"].to_numpy()
    second = table["second"].to_numpy()
    counts = np.bincount(codes[codes >= 0])
    possible = np.where(first == second, counts[first] * (counts[first] - 1) / 2, counts[first] * counts[second])
    return table.assign(first=names[first], second=names[second], density=table["edges"] / possible)
