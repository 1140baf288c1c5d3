"""`gw.network`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from glasswood.common.arguments import require_count, require_either, require_number
from glasswood.data.intake import take_in
from glasswood.errors import GlasswoodError
from glasswood.exploring.network.communities import communities
from glasswood.exploring.network.describe import NodeGroups, describe
from glasswood.exploring.network.lists import Listing, find_columns, read_domains, read_listing, require_few_edges
from glasswood.exploring.network.measures import NetworkSettings, measure_network
from glasswood.exploring.network.overlap import overlap, pair_table
from glasswood.exploring.network.result import NetworkAnalysis
from glasswood.exploring.questionnaires.items import Answering, choose_items
from glasswood.models.phrases import printable

LEAST_BOOTSTRAPS = 20
MOST_BOOTSTRAPS = 10_000


def network(
    data: Any,
    items: str | Sequence[str] | None = None,
    *,
    exclude: str | Sequence[str] = (),
    correlation: str = "pearson",
    missing: str = "pairwise",
    gamma: float = 0.5,
    screen: bool = True,
    bootstraps: int | None = None,
    response_range: tuple[float, float] | None = None,
    levels: Sequence[Any] | None = None,
    blank: Any = (),
    construct: str | None = None,
    measure: str | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    domain: str | None = None,
    threshold: float = 0.8,
    domains: Any = None,
    between: Sequence[Any] | None = None,
    seed: int = 0,
    n_jobs: int = 1,
) -> NetworkAnalysis:
    """How measures or constructs relate: communities, central, isolated and bridging nodes, and missing links.

    A table with columns named construct and measure is read as constructs, one with source and target (or from and
    to) as a list of edges, and any other as measures: a row for each person and a column for each item.

    items, exclude: columns, or spans such as "A1:O5". By default, all that look like items.
    correlation: "pearson" or "spearman".
    missing: "pairwise", or "complete" for the rows that answer every item.
    gamma: EBIC's liking for few edges, from 0 to 1.
    screen: whether an item that relates to the others no more than by chance loses its edges.
    bootstraps: resamples for intervals and stability; 0 for none. By default 500, and fewer above 50 items.
    response_range, levels, blank: as for `scales`.
    construct, measure, source, target, weight, domain: those columns, where they have other names.
    threshold: the similarity of near-duplicates, and the containment at which one node lies within another.
    domains: {node: domain}, {domain: [nodes]} or a table of node and domain. Without any, communities stand in.
    between: the two domains for which to seek missing links. By default, every two.

    >>> found = network({"construct": ["Grit", "Grit", "Drive"], "measure": ["effort", "focus", "effort"]})
    >>> found.pairs[["first", "relation", "second"]].to_numpy().tolist()
    [['Drive', 'within', 'Grit']]
    """
    intake = take_in(data)
    frame = intake.frame
    require_either("correlation", correlation, "pearson", "spearman")
    require_either("missing", missing, "pairwise", "complete")
    gamma = require_number("gamma", gamma, 0, 1)
    threshold = require_number("threshold", threshold, 0, 1)
    if bootstraps not in (None, 0):
        bootstraps = require_count("bootstraps", bootstraps, LEAST_BOOTSTRAPS, MOST_BOOTSTRAPS)
    n_jobs = n_jobs if n_jobs == -1 else require_count("n_jobs", n_jobs, 1, 1024)
    stated = {"construct": construct, "measure": measure, "source": source, "target": target}
    stated |= {"weight": weight, "domain": domain}
    if items is not None and any(name is not None for name in stated.values()):
        raise GlasswoodError("Items belong to a table of measures. Name either items or a list's columns.")
    kind, columns = find_columns(frame, stated) if items is None else ("measures", {})
    if kind != "measures":
        if len(exclude) or bootstraps:
            raise GlasswoodError(f"This table lists {kind}; exclude and bootstraps need a table of measures.")
        result = _listed_network(read_listing(frame, kind, columns), threshold, domains, between)
    else:
        settings = NetworkSettings(
            correlation, missing, gamma, bool(screen), bootstraps, require_count("seed", seed, 0)
        )
        chosen = choose_items(frame, items, exclude, Answering(levels, blank, response_range))
        with threadpool_limits(1):  # The matrices are small, and threads would only wait for each other.
            result = measure_network(chosen, settings, domains, between, n_jobs)
    notes = [*map(printable, intake.notes), *result.notes]
    return replace(result, edges=result.edges.reset_index(drop=True), notes=notes)


def _listed_network(listing: Listing, threshold: float, domains: Any, between: Any) -> NetworkAnalysis:
    kind, nodes, entries, stated, notes = listing
    size = len(nodes)
    first = nodes.get_indexer(entries["first"])
    given = entries["weight"].to_numpy(float)
    weights = np.zeros((size, size))
    if kind == "edges":
        require_few_edges(len(entries))
        second = nodes.get_indexer(entries["second"])
        weights[first, second] = weights[second, first] = given
        found = overlap(size, np.r_[first, second], np.r_[second, first], np.abs(np.r_[given, given]), np.abs(weights))
        notes.append("Edges have no direction. Two nodes are similar as far as they have the same neighbours.")
    else:
        members = pd.factorize(entries["second"])[0]
        widest = int(np.bincount(members).max(initial=0))
        require_few_edges(widest * (widest - 1) // 2)
        found = overlap(size, first, members, given, weights)
        weights = found.similarity * (1 - np.eye(size))
        require_few_edges(int(np.count_nonzero(weights)) // 2)
        notes.append("An edge is two constructs' similarity: the weight they share over the weight that either has.")
    groups = communities(weights)
    stated = stated if domains is None else stated | read_domains(domains, nodes)
    result = describe(kind, weights, groups, NodeGroups.of(nodes, groups, stated, between), notes)
    if kind == "constructs":
        result = replace(result, nodes=result.nodes.assign(measures=np.diag(found.n_shared)))
    return replace(
        result,
        pairs=pair_table(found, nodes, threshold, kind),
        similarity=pd.DataFrame(found.similarity, nodes, nodes),
        containment=pd.DataFrame(found.containment, nodes, nodes),
    )
