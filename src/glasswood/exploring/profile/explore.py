"""A first look at a table: its columns, how they go together, and the shape of its rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, optional_count, require_count
from glasswood.data.columns import own_kind
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.data.folds import sampled
from glasswood.data.frames import require_columns
from glasswood.data.inference import Kinds
from glasswood.data.intake import take_in
from glasswood.data.schema import Column
from glasswood.data.targets import infer_task
from glasswood.errors import GlasswoodError
from glasswood.exploring.embeddings.embed import JUDGED_ROWS, METHODS, Embedder, require_methods
from glasswood.exploring.embeddings.homology import LANDMARKS, persistence_diagram
from glasswood.exploring.embeddings.spaces import FEWEST_ROWS, Cloud, DistanceSpace, given_distances, prepared_frame
from glasswood.exploring.points import unlabelled
from glasswood.exploring.profile import associations, profiles
from glasswood.exploring.profile.associations import Outcome
from glasswood.exploring.profile.clusters import MOST_CLUSTERS, find_clusters
from glasswood.exploring.profile.exploration import Exploration
from glasswood.models.phrases import counted, printable

DETAILED_COLUMNS = 100
PLOTTED_COLUMNS = 6
ASSOCIATION_CELLS = 2_000_000


def explore(
    table: Any,
    target: str | None = None,
    *,
    distances: bool | None = None,
    methods: str | Sequence[str] | None = None,
    k: int | None = None,
    scale: str = "soft",
    neighbours: int | None = None,
    exclude: str | Sequence[str] = (),
    kinds: Kinds | None = None,
    seed: int = 0,
) -> Exploration:
    """Profile a table's columns, relate them, and draw and cluster its rows.

    Args:
        target: A column to relate the others to. It colours the embeddings, and plays no part in them or in clusters.
        methods: The embeddings to draw; by default all.
        k: The number of clusters; by default the one with the best silhouette.
        distances, scale, neighbours: As for `embed`.
    """
    wanted = list(METHODS) if methods is None else list(dict.fromkeys(as_list(methods)))
    require_methods(wanted)
    seed = require_count("seed", seed, 0)
    k = optional_count("k", k, 2, MOST_CLUSTERS)
    neighbours = optional_count("neighbours", neighbours, 1)
    frame, notes = prepared_frame(table, kinds)
    require_columns(frame, as_list(exclude), "to leave out")
    require_columns(frame, [] if target is None else [target], "the target")
    if target is not None:
        known = take_in(frame, only=()).outcomes(frame[target], kinds)
        frame = frame.assign(**{target: known.values.array})
        notes += known.notes
    excluded = [name for name in as_list(exclude) if name != target]
    if len(set(excluded)) == frame.shape[1]:
        raise GlasswoodError("Every column is left out, so there is nothing to explore. Exclude fewer.")
    result = Exploration(len(frame), target, notes=[printable(note) for note in notes])

    if matrix := given_distances(frame.drop(columns=[*excluded, *([target] if target is not None else [])]), distances):
        outcome = (
            None
            if target is None
            else _outcome(unlabelled(frame[[target]], kinds=own_kind(kinds, target)), target, kinds)
        )
        wanted = [each for each in wanted if each != "pca" or "classical" not in wanted]
        return _with_shape(result, matrix, outcome, wanted, k, neighbours, seed)

    data = unlabelled(frame, kinds=kinds, exclude=excluded)
    outcome = None if target is None else _outcome(data, target, kinds)
    inputs = data if target is None else replace(data, hidden=frozenset([data.schema.positions[target]]))
    cloud = Cloud(inputs, frame.index, scale, seed) if len(inputs.usable) and len(data) >= FEWEST_ROWS else None
    if cloud and outcome:
        result = _with_target(result, inputs, outcome, seed)
    result = _with_columns(result, data, frame, cloud, seed)
    if cloud:
        return _with_shape(result, cloud, outcome, wanted, k, neighbours, seed)
    result.notes.append(f"To draw or cluster rows takes {FEWEST_ROWS} of them, and a number or category that varies.")
    return result


def _outcome(data: Dataset, name: str, kinds: Kinds | None) -> Outcome:
    index = data.schema.positions[name]
    column = data.schema.columns[index]
    cells = data.matrix[index]
    if not column.is_usable or column.kind == "date":
        raise GlasswoodError(
            f"The target {name!r} is of kind {column.kind}. Choose a number or a category, or state its kind with "
            "--kind (Python: kinds=)."
        )
    known = cells[~np.isnan(cells)]
    if not len(known) or not np.ptp(known):
        raise GlasswoodError(f"The target {name!r} has fewer than two values. Check that it is the right column.")
    if column.kind == "number" and not own_kind(kinds, name) and infer_task(pd.Series(known)) == "classification":
        values = np.unique(known)
        column = Column(name, "ordered", tuple(map(level_text, values)))
        cells = np.where(np.isnan(cells), np.nan, np.searchsorted(values, cells))
    return Outcome(column, cells)


def _association_rows(n_rows: int, n_columns: int, seed: int) -> np.ndarray:
    return sampled(n_rows, max(ASSOCIATION_CELLS // n_columns, 500), seed)


def _with_target(result: Exploration, data: Dataset, outcome: Outcome, seed: int) -> Exploration:
    known = np.flatnonzero(~np.isnan(outcome.cells))
    name = printable(outcome.column.name)
    rows = known[_association_rows(len(known), len(data.usable), seed)]
    if len(known) < len(data):
        result.notes.append(f"What concerns {name} leaves out the {counted(len(data) - len(known), 'row')} without it.")
    if len(rows) < len(known):
        result.notes.append(f"The columns' strengths with {name} are measured on a random {len(rows):,} rows.")
    related = associations.related_columns(data, outcome, rows, seed)
    strongest = {each: data.schema.positions[each] for each in related.index[:PLOTTED_COLUMNS]}
    plots = {
        each: associations.against_target(data.schema.columns[index], data.matrix[index], outcome)
        for each, index in strongest.items()
    }
    return replace(result, related=related, against_target=plots)


def _with_columns(
    result: Exploration, data: Dataset, frame: pd.DataFrame, cloud: Cloud | None, seed: int
) -> Exploration:
    blank = profiles.blank_matrix(data, frame)
    detailed = data.usable.tolist()
    if len(detailed) > DETAILED_COLUMNS:
        which = "that come first"
        if result.related is not None:
            detailed = [data.schema.positions[name] for name in (str(result.target), *result.related.index)]
            which = "most related to the target"
        elif cloud:
            weights = cloud.pca.explained_variance_[:2] @ np.square(cloud.pca.components_[:2])
            owners = [factor.column for (factor,) in cloud.features.terms]
            totals = np.bincount(owners, weights, len(data.matrix))
            detailed.sort(key=lambda index: -totals[index])
            which = "that weigh most in the first two principal components"
        detailed = detailed[:DETAILED_COLUMNS]
        result.notes.append(f"Distributions and associations are for the {DETAILED_COLUMNS} columns {which}.")
    if len(detailed) > 1:
        rows = _association_rows(len(data), len(detailed), seed)
        if len(rows) < len(data):
            result.notes.append(f"Associations are measured on a random {len(rows):,} rows.")
        matrix, pairs = associations.association_tables(data, detailed, rows)
        result = replace(result, associations=matrix, pairs=pairs)
    return replace(
        result,
        complete_rows=int(np.count_nonzero(~blank.any(axis=0))),
        columns=profiles.column_statistics(data, frame, blank),
        distributions=profiles.distributions(data, detailed),
        missing=profiles.blank_patterns(blank, data.schema.names),
    )


def _with_shape(
    result: Exploration,
    space: DistanceSpace,
    outcome: Outcome | None,
    methods: list[str],
    k: int | None,
    neighbours: int | None,
    seed: int,
) -> Exploration:
    """A part that this table does not allow becomes a note, unless it was asked for."""
    notes = result.notes
    rows = sampled(result.n_rows, JUDGED_ROWS, seed)
    notes += space.notes
    if len(rows) < result.n_rows:
        notes.append(f"The embeddings draw a random {len(rows):,} rows. In Python, gw.embed places every row.")
    if isinstance(space, Cloud) and len(space.component_rows) < result.n_rows:
        notes.append(f"The principal components are those of a random {len(space.component_rows):,} rows.")
    embedder = Embedder(space, rows, seed)
    drawn = pd.DataFrame({"row": rows + 1}, space.index[rows])
    for method in methods:
        with _noting(notes):
            result.embeddings[method] = embedder.embed(method, 2, neighbours, METHODS[method].landmarks // 2)
    if partial := [f"{each.title} {each.n_fitted:,}" for each in result.embeddings.values() if each.has_landmarks]:
        notes.append(f"Random landmarks set some layouts, and the other rows are placed in them: {', '.join(partial)}.")
    if outcome:
        cells = outcome.cells[rows]
        if outcome.column.has_levels:
            codes, names = profiles.pooled_levels(outcome.column, outcome.cells, associations.PLOTTED_CLASSES)
            cells = pd.Categorical.from_codes(codes[rows], names)
        drawn["target"] = cells
    with nullcontext() if k else _noting(notes):
        clusters = find_clusters(space, k, seed)
        notes += clusters.notes
        drawn["cluster"] = clusters.labels.to_numpy()[rows]
        if outcome:
            within = associations.outcome_by(clusters.labels.to_numpy(), outcome).drop(columns="rows")
            clusters = replace(clusters, table=clusters.table.join(within.add_prefix("target_")))
        result = replace(result, clusters=clusters)
    with _noting(notes):
        result = replace(result, persistence=persistence_diagram(embedder.distances))
        if len(rows) > LANDMARKS:
            notes.append(f"The persistence diagram uses up to {LANDMARKS} of the drawn rows, spread evenly over them.")
    return replace(result, drawn=drawn)


@contextmanager
def _noting(notes: list[str]) -> Iterator[None]:
    try:
        yield
    except GlasswoodError as error:
        notes.append(str(error))
