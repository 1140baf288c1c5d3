"""A table's shape as a Mapper graph, and whether models fitted within its nodes beat one fitted to all rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import require_count
from glasswood.common.options import (
    Options,
    RunOptions,
    TableOptions,
    takes,
)
from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split
from glasswood.data.intake import take_in
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import steady_arithmetic
from glasswood.experiment.entrants import make_entrants
from glasswood.experiment.giveaway import weigh_giveaway
from glasswood.experiment.preparation import Finding, Prepared, prepare
from glasswood.experiment.resampling import Resampling, by_folds, kept_apart_by
from glasswood.experiment.run import Run
from glasswood.exploring.map.local_models import LEARNERS, LEAST_TESTED, Trial, compare_locally, named_learners
from glasswood.exploring.map.nodes import node_means, outcome_columns, traits
from glasswood.exploring.map.result import Map
from glasswood.exploring.points import features_of, unlabelled
from glasswood.learners.mapper.cover import Spacing
from glasswood.learners.mapper.graph import USUAL_OVERLAP, Graph, MapperSettings, build_graph
from glasswood.learners.mapper.learner import LEAST_ROWS
from glasswood.learners.mapper.lenses import COLUMN_PREFIX, TITLES
from glasswood.learners.mapper.nerve import membership, nerve
from glasswood.models.atlas import ColumnLens, DensityLens, Distance, EccentricityLens, lens_values
from glasswood.models.phrases import counted, named, printable

MOST_TRAINED = 6000
FOLDS = 3
"""Few, since each builds a graph and fits every learner in every node."""
ENOUGH_TESTED = 1000
"""Rows, or groups."""
HELD_OUT_PER_TRAINED = 5
"""No more rows are tested than this many times `max_rows`."""


@takes(TableOptions, RunOptions)
def map(
    table: Any,
    target: str | None = None,
    *,
    lens: str | Sequence[str] | None = None,
    intervals: int | None = None,
    overlap: float = USUAL_OVERLAP,
    spacing: Spacing = "counts",
    distance: Distance = "euclidean",
    clusterer: Any = "gaps",
    clusters: int = 2,
    bandwidth: float | None = None,
    learners: str | Sequence[Any] | None = None,
    max_rows: int = MOST_TRAINED,
    options: Options,
) -> Map:
    """Slice the rows by a lens, cluster each slice into nodes, and link the nodes that share rows.

    `lens` is one or two of "density", "eccentricity", "pca", "pca2" and the columns' names. By default it is the
    density, or "pca" where the density is flat. `clusterer` is "gaps", "single", "dbscan", "kmeans" (into `clusters`),
    "none" or a scikit-learn clusterer.

    With a `target`, the graph is built from at most `max_rows` training rows, and each of `learners` is fitted to all
    of those and within each node. Both are scored on the same held-out rows.

    learners: Those to test. With [], the target only colours a graph of all rows.
    """
    settings = MapperSettings(lens, intervals, overlap, spacing, distance, clusterer, clusters, bandwidth)
    seed = int(options.run.seed)
    max_rows = require_count("max_rows", max_rows, LEAST_ROWS)
    intake = take_in(table, options.table.kinds)
    n_rows = len(intake.frame)
    if target is None:
        _refuse_comparing(options.table, learners)
        data = unlabelled(intake.frame, kinds=options.table.kinds, exclude=options.table.exclude)
        graph = _graph(data, settings, seed)
        notes = [printable(note) for note in intake.notes]
        return _described(data, graph, graph, intake.frame.index, settings, n_rows, notes, has_target=False)

    prepared = prepare(intake, target, options)
    data = prepared.data
    labels = prepared.frame.index
    wanted = LEARNERS if learners is None else learners
    wanted = wanted if isinstance(wanted, list | tuple) else [wanted]
    if not wanted:
        graph = _graph(data, settings, seed)
        return _described(data, graph, graph, labels, settings, n_rows, [each.text for each in prepared.findings])

    bases = named_learners(wanted, prepared.task, seed, max_rows)
    run = Run(prepared, _resampling(prepared, max_rows, seed), options)
    with steady_arithmetic():
        trials = [_trial(data, split, settings, seed) for split in run.splits]
    train, _, graph = trials[-1]
    for name, base in list(bases.items()):
        if learners is None and (reason := base.objection(train)):
            run.findings.append(Finding("learner", f"Skipped {name}: {reason}."))
            del bases[name]
    n_fits = len(bases) * sum(1 + len(each.graph.members) for each in trials)
    with run.started([], n_fits) as runner:
        data = _as_trained(data, train)
        whole = _with_all_rows(graph, data, run.splits[-1][0])
        result = _described(data, graph, whole, labels, settings, n_rows, [each.text for each in run.findings])
        comparison = compare_locally(bases, trials, run.resampling.text, runner)
        first = make_entrants(dict(list(bases.items())[:1]), prepared.task, seed)[-1]
        giveaway = weigh_giveaway(run, runner, first)
        return replace(result, comparison=replace(comparison, giveaway=giveaway.text if giveaway else None))


def _refuse_comparing(table: TableOptions, learners: Any) -> None:
    given = {"group": table.group, "time": table.time, "task": table.task, "learners": learners}
    if names := [name for name, value in given.items() if value]:
        raise GlasswoodError(f"--{names[0]} is for comparing local models. Give --target too (Python: target=).")


def _graph(data: Dataset, settings: MapperSettings, seed: int) -> Graph:
    features_of(data)  # It refuses a table in which nothing varies.
    return build_graph(data, settings, seed)


def _resampling(prepared: Prepared, max_rows: int, seed: int) -> Resampling:
    """A few folds, or the last alone if it tests enough. In time order, the last is the latest."""
    data = prepared.data
    remedy = "For the graph alone, give --no-compare (Python: learners=[])."
    folds = by_folds(prepared, FOLDS, 1, seed).splits if len(data) > LEAST_ROWS else []
    if not folds or len(folds[-1][0]) < LEAST_ROWS or len(folds[-1][1]) < LEAST_TESTED:
        raise GlasswoodError(
            f"There are too few rows to compare local models: that takes {LEAST_ROWS} to train on and {LEAST_TESTED} "
            f"to hold out. {remedy}"
        )
    train, test = folds[-1]
    findings = []
    if len(train) > max_rows:
        text = (
            f"The graph and all models use a random {max_rows:,} of the {len(train):,} training rows. "
            "For more: --max-rows (Python: max_rows=)."
        )
        findings.append(Finding("rows", text))

    def sample(rows: np.ndarray, most: int) -> np.ndarray:
        return np.sort(np.random.default_rng(seed).permutation(rows)[:most])

    n_units = len(test if data.groups is None else np.unique(data.groups[test]))
    folds = folds if n_units < ENOUGH_TESTED else folds[-1:]
    *earlier, last = [(sample(train, max_rows), sample(test, HELD_OUT_PER_TRAINED * max_rows)) for train, test in folds]
    if np.ptp(data.y[last[0]]) == 0:
        raise GlasswoodError(f"{data.target.name!r} is the same in every training row: nothing to learn. {remedy}")
    learnable = [each for each in earlier if np.ptp(data.y[each[0]]) and len(data.take(each[0]).usable)]
    how = ", ".join(kept_apart_by(prepared)) or "at random"
    return Resampling([*learnable, last], f"{how}, seed {seed}", tuple(findings))


def _trial(data: Dataset, split: Split, settings: MapperSettings, seed: int) -> Trial:
    train = data.take(split[0]).without_absent_classes().with_words()
    features_of(train)
    return Trial(train, _as_trained(data.take(split[1]), train), build_graph(train, settings, seed, to_save=True))


def _as_trained(data: Dataset, train: Dataset) -> Dataset:
    """With a column for each word that training chose."""
    return replace(data, schema=train.schema, matrix=data.matrix_for(train.schema), texts={})


def _with_all_rows(graph: Graph, data: Dataset, train_rows: np.ndarray) -> Graph:
    """The other rows are routed into the nodes, which they do not change."""
    values = lens_values(graph.atlas.space, graph.atlas.lenses, data.matrix)
    is_other = np.ones(len(data), bool)
    is_other[train_rows] = False
    routed = zip(graph.members, graph.atlas.members(data.matrix, values), strict=True)
    members = [np.sort(np.concatenate([train_rows[own], rows[is_other[rows]]])) for own, rows in routed]
    return graph._replace(values=values, members=members)


def _described(
    data: Dataset,
    built: Graph,
    whole: Graph,
    labels: pd.Index,
    settings: MapperSettings,
    n_rows: int,
    notes: list[str],
    has_target: bool = True,
) -> Map:
    """Links come from the rows that built the graph, and the nodes' figures from all rows."""
    if not built.members:
        raise GlasswoodError(
            "No row is in a node: the lens is blank, or the clusterer calls every row noise. Choose another."
        )
    links, pieces, loops = nerve(membership(built.members, len(built.values)))
    held = membership(whole.members, len(data))
    index = pd.RangeIndex(1, 1 + len(built.members), name="node")
    lens_means = node_means(held, whole.values)
    apart, means = traits(held, built.atlas.space, data.schema, data.matrix)
    columns = {
        "size": held.sum(axis=1),
        **({"trained": [len(rows) for rows in built.members]} if built is not whole else {}),
        "piece": pieces + 1,
        **(outcome_columns(held, data) if has_target else {}),
        **dict(zip(["mean_lens", "mean_lens_2"], lens_means.T, strict=False)),
        "apart": apart,
    }
    read = [data.schema.columns[lens.column] if isinstance(lens, ColumnLens) else None for lens in built.atlas.lenses]
    titles = [column.name if column else TITLES[name] for name, column in zip(built.lens_names, read, strict=True)]
    n_placed = int(np.count_nonzero(np.bincount(held.indices)))
    rows = labels.to_flat_index().take(held.indices).rename("row")
    return Map(
        nodes=pd.DataFrame(columns, index),
        edges=pd.DataFrame(links + np.array([1, 1, 0]), columns=["source", "target", "weight"]),
        members=pd.Series(index.repeat(np.diff(held.indptr)), rows, name="node"),
        lens=pd.DataFrame(whole.values, labels, titles),
        lens_columns=read,
        means=means.set_axis(index),
        n_rows=n_rows,
        left_out=n_rows - n_placed,
        loops=loops,
        settings=_as_used(built, settings),
        notes=[*notes, *_notes(data, built, settings, len(data) - n_placed, has_target)],
        target=data.target if has_target else None,
    )


def _as_used(graph: Graph, settings: MapperSettings) -> dict[str, Any]:
    bounds = np.array([cell.bounds for cell in graph.atlas.cells])
    return {
        "lens": graph.lens_names,
        "intervals": [len(np.unique(own, axis=0)) for own in bounds.swapaxes(0, 1)],
        "overlap": float(settings.overlap),
        "spacing": settings.spacing,
        "distance": settings.distance,
        "clusterer": " ".join(str(settings.clusterer).split()),
        "bandwidth": next((lens.bandwidth for lens in graph.atlas.lenses if isinstance(lens, DensityLens)), None),
    }


def _notes(data: Dataset, graph: Graph, settings: MapperSettings, n_unplaced: int, has_target: bool) -> list[str]:
    notes = []
    read = {data.schema.source(index) for index in graph.atlas.columns}
    unread = [each for at, each in enumerate(data.schema.given) if at not in read and at not in data.hidden]
    if names := [each.name for each in unread if not has_target or each.kind == "text"]:
        notes.append(f"Not in the graph, as text, identifiers or the same in every row: {named(names)}.")
    if settings.lens is None and graph.lens_names != ["density"]:
        notes.append(
            "The rows are about as dense everywhere, so the lens is the first principal component. "
            'To slice by density all the same: --lens density (Python: lens="density").'
        )
    for name, lens in zip(graph.lens_names, graph.atlas.lenses, strict=True):
        if settings.lens is not None and name in TITLES and name in data.schema.positions:
            notes.append(f"The lens {name} is computed. For the column of that name, give {COLUMN_PREFIX}{name}.")
        if isinstance(lens, DensityLens | EccentricityLens) and len(lens.references) < len(graph.values):
            notes.append(f"The {name} is measured against a random {len(lens.references):,} rows.")
    if settings.clusterer != "none" and len(graph.values) > settings.landmarks:
        notes.append(
            f"A slice of over {settings.landmarks:,} rows is clustered on a random {settings.landmarks:,}, "
            "and each other row joins the nearest of those."
        )
    if n_unplaced:
        causes = "a blank lens, noise to the clusterer, or a part of the cover that no training row reached"
        notes.append(f"In no node: {counted(n_unplaced, 'row')} ({causes}).")
    return notes
