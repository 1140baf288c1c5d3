"""The network of a table of measures."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.errors import GlasswoodError
from glasswood.exploring.network.describe import NodeGroups, describe
from glasswood.exploring.network.estimate import Estimator, GaussianGraph
from glasswood.exploring.network.lasso import N_PENALTIES
from glasswood.exploring.network.lists import read_domains
from glasswood.exploring.network.result import NetworkAnalysis
from glasswood.exploring.network.stability import Stability, default_bootstraps, stability
from glasswood.exploring.questionnaires.items import BLANK_RULE, Items, centred, correlation_matrix, pair_sums
from glasswood.models.phrases import counted, named

LEAST_ITEMS = 3
LEAST_ROWS = 10
STEADY_MEMBER = 0.7
STEADY_CENTRALITY = 0.25


@dataclass(frozen=True)
class NetworkSettings:
    correlation: str
    missing: str
    gamma: float
    screen: bool
    bootstraps: int | None
    seed: int


def measure_network(
    items: Items, settings: NetworkSettings, domains: Any, between: Any, n_jobs: int
) -> NetworkAnalysis:
    values, notes = _values(items, settings)
    correlations, counts = correlation_matrix(values)
    rows = centred(values)
    estimator = Estimator(settings.gamma, settings.screen)
    names = values.columns
    stated = {} if domains is None else read_domains(domains, names)
    whole = estimator(pair_sums(rows))
    assert whole is not None  # correlation_matrix has refused what is undefined.
    found = whole.communities()
    grouping = NodeGroups.of(names, found, stated, between)
    result = describe("measures", whole.weights, found, grouping, notes + _notes(whole, names, settings))
    bootstraps = default_bootstraps(len(names)) if settings.bootstraps is None else settings.bootstraps
    path = pd.DataFrame({"penalty": whole.path.penalties, "edges": whole.path.n_edges, "ebic": whole.path.ebic})
    fit = vars(settings) | {"n_rows": len(values), "sample_size": whole.n_rows, "bootstraps": bootstraps}
    fit |= {"penalty": path["penalty"][whole.path.chosen], "failed": 0, "failed_subsets": 0}
    result = replace(result, fit=fit, correlations=correlations, path=path, warnings=_warnings(whole, counts))
    if bootstraps:
        drawing = {"bootstraps": bootstraps, "seed": settings.seed, "n_jobs": n_jobs}
        return _with_stability(result, fit, stability(rows, estimator, whole, found, grouping.codes, **drawing))
    if settings.bootstraps is None:
        result.notes.append("With so many items, resampling is slow and is off. For intervals: --bootstraps 200.")
    return result


def _values(items: Items, settings: NetworkSettings) -> tuple[pd.DataFrame, list[str]]:
    values = items.values
    notes = list(items.notes)
    if values.shape[1] < LEAST_ITEMS:
        raise GlasswoodError(
            " ".join([f"A network needs {LEAST_ITEMS} items or more, and there are {values.shape[1]}.", *notes])
            + " For a list of edges, name --source and --target; for constructs, --construct and --measure."
        )
    if settings.missing == "complete":
        values = values.dropna()
        notes.append(f"Only rows that answer every item are used: {len(values):,} of {len(items.values):,}.")
    else:
        notes.append(BLANK_RULE)
    if len(values) < LEAST_ROWS:
        remedy = "Add rows" + (", or use --missing pairwise" if settings.missing == "complete" else "")
        raise GlasswoodError(f"A network needs {LEAST_ROWS} rows or more, and {len(values)} can be used. {remedy}.")
    return (values.rank(pct=True) if settings.correlation == "spearman" else values), notes


def _notes(whole: GaussianGraph, names: pd.Index, settings: NetworkSettings) -> list[str]:
    notes = [
        f"Edges are partial correlations, from {settings.correlation.title()} correlations by the graphical lasso. "
        f"EBIC (gamma {settings.gamma:g}, sample size {whole.n_rows:,.0f}) chose the penalty "
        f"{whole.path.penalties[whole.path.chosen]:.3g} from {N_PENALTIES}."
    ]
    if dropped := int(np.count_nonzero(whole.path.partials != whole.weights)) // 2:
        notes.append(
            f"Related to the others no more than by chance, and so isolated: {named(list(names[whole.is_noise]))}. "
            f"To keep the lasso's {counted(dropped, 'edge')} there: --no-screen (Python: screen=False)."
        )
    return notes


def _warnings(whole: GaussianGraph, counts: pd.DataFrame) -> list[str]:
    warnings = []
    n_items = len(counts)
    if whole.n_rows < 5 * n_items:
        warnings.append(
            f"{whole.n_rows:,.0f} rows are few for {n_items} items. Only strong edges can show, and an absent edge "
            "is no evidence of independence."
        )
    if not whole.weights.any():
        warnings.append(
            "No edge is strong enough for EBIC to keep. "
            + ("The items relate no more than by chance." if whole.is_noise.all() else "Try fewer items, or --gamma 0.")
        )
    if whole.is_repaired:
        warnings.append(
            "Taken from different rows, the correlations contradict each other (their matrix is not positive "
            "definite), so they were smoothed. Compare with --missing complete (Python: missing=)."
        )
    if sparse := list(counts.index[np.diag(counts) < whole.n_rows / 2]):
        warnings.append(f"Answered by far fewer rows than the rest, so their edges are less sure: {named(sparse)}.")
    if whole.path.chosen == N_PENALTIES - 1:
        warnings.append("EBIC chose the lowest penalty, so the network is dense. Do not interpret its weakest edges.")
    return warnings


def _with_stability(result: NetworkAnalysis, fit: dict[str, Any], found: Stability) -> NetworkAnalysis:
    nodes = result.nodes.assign(stability=found.membership)
    warnings = list(result.warnings)
    count = fit["bootstraps"]
    if found.failed or found.failed_subsets:
        warnings.append(
            f"{found.failed:,} of {count:,} resamples and {found.failed_subsets:,} of {count:,} subsets failed, since "
            "an item did not vary or a pair had too few rows. "
            + ("The figures rest on the others." if 2 * found.failed <= count else "That is too many for intervals.")
        )
    if wandering := list(nodes.index[(nodes["stability"] < STEADY_MEMBER) & ~nodes["isolated"]]):
        warnings.append(f"In the same community in under {STEADY_MEMBER:.0%} of resamples: {named(wandering)}.")
    if unsteady := list(found.centrality.index[found.centrality["cs"] < STEADY_CENTRALITY].str.replace("_", " ")):
        warnings.append(f"Too unstable to rank nodes by (CS under {STEADY_CENTRALITY}): {', '.join(unsteady)}.")
    return replace(
        result,
        nodes=nodes,
        edges=result.edges.join(pd.DataFrame(found.edges)),
        communities=result.communities.assign(stability=nodes.groupby("community")["stability"].mean()),
        stability=found.centrality,
        fit=fit | {"failed": found.failed, "failed_subsets": found.failed_subsets},
        warnings=warnings,
    )
