"""Methods that group rows or reduce columns, and the commands that run them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.columns import kind_to_state
from glasswood.data.inference import infer
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.models.phrases import named
from glasswood.workflows.guide.suggestions import Method, Plan

FEWEST_ROWS = 4
NEIGHBOUR_ROWS = 100
MOST_SPECTRAL_ROWS = 10_000
MOST_AXES = 20
MOST_COLUMNS_BESIDE_TEXT = 2
"""So few describe the text, as a label or a rating does. Grouping by them would only find their own values again."""


class _Recipe(NamedTuple):
    aim: str
    key: str
    title: str
    why: str
    embedding: str
    needs_neighbours: bool = False


_RECIPES = (
    _Recipe(
        "group",
        "kmeans",
        "k-means",
        "It finds compact groups at any size, suggests how many, and describes each.",
        "pca",
    ),
    _Recipe(
        "group",
        "spectral",
        "Spectral clustering, in Python",
        "It follows chains of near neighbours, so it finds long or curved groups that k-means would cut.",
        "pca",
        needs_neighbours=True,
    ),
    _Recipe(
        "reduce",
        "pca",
        "Principal components",
        "It keeps the most variation at any size, and each axis is a weighted sum of columns that you can read.",
        "pca",
    ),
    _Recipe(
        "reduce",
        "mds",
        "Multidimensional scaling",
        "It draws a map that keeps the distances between rows, though its axes mean nothing.",
        "metric",
    ),
    _Recipe(
        "reduce",
        "isomap",
        "Isomap",
        "It measures distance along near neighbours, so it unrolls a curved shape that principal components flatten.",
        "isomap",
        needs_neighbours=True,
    ),
    _Recipe(
        "reduce",
        "spectral",
        "Spectral embedding",
        "It keeps near neighbours together, which shows groups better than distances.",
        "spectral",
        needs_neighbours=True,
    ),
)
_TITLES = {"group": "To group the rows", "reduce": "To reduce the columns"}
_LEADS = {
    "group": "This clusters the rows, and says whether the groups are distinct:",
    "reduce": "This draws the rows by every method, and says how faithful each drawing is:",
}


def structure_methods(
    frame: pd.DataFrame,
    columns: Sequence[Column],
    aim: str,
    opening: list[str],
    shell_command: Callable[..., str] | None = None,
) -> Plan:
    """`columns` are all but the target, and `opening` is the Python that puts the frame in `table`.

    `shell_command` words a command for the user's file. Without it, the commands are Python.
    """
    if len(frame) < FEWEST_ROWS:
        raise GlasswoodError(f"It takes at least {FEWEST_ROWS} rows to {aim} a table, and this has {len(frame)}.")
    varying = [column for column in columns if frame[column.name].nunique() > 1]
    used = [column.name for column in varying if column.is_usable]
    texts = [column.name for column in varying if column.kind == "text"]
    if not (used or texts):
        raise GlasswoodError(f"No column of numbers, categories or text varies, so there is nothing to {aim}.")
    if aim == "group" and not texts and [column.has_levels for column in varying if column.is_usable] == [True]:
        raise GlasswoodError(f"Only {used[0]!r} varies, and its levels are the groups already.")
    inputs = {column.name for column in columns}
    lead = _LEADS[aim]
    target = next((name for name in frame.columns if name not in inputs), None)
    source = "table" + _keywords(exclude=target, kinds=_stated_kinds(frame, columns))
    steps = []
    recipes = [recipe for recipe in _RECIPES if recipe.aim == aim]
    if texts and len(used) <= MOST_COLUMNS_BESIDE_TEXT:
        used = texts[:1]
        source = "topics, scale='none'"
        shell_command = None
        lead = f"The text is weighed by its words, and these are condensed into topics. {lead}"
        steps = [
            "from sklearn.decomposition import TruncatedSVD",
            "from sklearn.feature_extraction.text import TfidfVectorizer",
            f'words = TfidfVectorizer().fit_transform(table[{texts[0]!r}].fillna(""))',
            f"topics = TruncatedSVD(min({MOST_AXES}, *words.shape), random_state=0).fit_transform(words)",
        ]
    elif _are_distances(frame[[column.name for column in varying if column.kind == "number"]]):
        recipes = [recipe for recipe in recipes if recipe.key != "pca"]
        lead = f"The table holds the distances between its rows. {lead}"
        if len(frame.columns) - (target is not None) > len(frame) + 1:  # More than a column of names.
            others = [name for name in frame.columns if name not in used or frame[name].dtype.kind not in "fiu"]
            source = f"table{_keywords(exclude=others)}"
            shell_command = None
        used = list(inputs)
    if left_out := sorted(inputs - set(used)):
        lead = f"Left out: {named(left_out)}. {lead}"

    opening = [*(opening or ["import glasswood as gw"]), *steps]
    suited = []
    unsuited = []
    for recipe in recipes:
        if objection := _objection(recipe, len(frame), len(used) > 1 or bool(steps)):
            unsuited.append(Method(recipe.key, recipe.title, objection))
            continue
        if (recipe.aim, recipe.key) == ("group", "spectral"):
            command = "; ".join([*opening * bool(shell_command), *_spectral_clustering(source)])
        elif shell_command:
            command = shell_command("explore", [], {}, target=target, methods=recipe.embedding, out="explored")
        elif aim == "group":
            command = f"groups = gw.explore({source}, methods=[]).clusters.labels"
        else:
            command = f"points = gw.embed({source}, method={recipe.embedding!r}).coordinates"
        suited.append(Method(recipe.key, recipe.title, recipe.why, command))
    if shell_command:
        start = [shell_command("explore", [], {}, target=target, out="explored")]
    else:
        start = [*opening, f"print(gw.explore({source}))"]
    return Plan(aim, _TITLES[aim], lead, start, suited, unsuited=unsuited)


def _spectral_clustering(source: str) -> list[str]:
    return [
        "from sklearn.cluster import SpectralClustering",
        f"X = gw.embed({source}, dimensions={MOST_AXES}).coordinates",
        # The default solver can miss a group that has no link to the others.
        'groups = SpectralClustering(3, affinity="nearest_neighbors", eigen_solver="lobpcg", random_state=0)'
        ".fit_predict(X)",
    ]


def _keywords(**options: Any) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items() if value)


def _stated_kinds(frame: pd.DataFrame, columns: Sequence[Column]) -> dict[str, Any]:
    """Those that the frame alone would not give."""
    inferred = set(infer(frame, counters=True)[0])
    return {column.name: kind_to_state(column) for column in columns if column not in inferred}


def _objection(recipe: _Recipe, n_rows: int, has_two_axes: bool) -> str | None:
    if not has_two_axes and (recipe.aim == "reduce" or recipe.needs_neighbours):
        return "It needs at least two columns."
    if recipe.needs_neighbours and n_rows < NEIGHBOUR_ROWS:
        return f"Under {NEIGHBOUR_ROWS} rows, a row's nearest neighbours are not near."
    is_slow = (recipe.aim, recipe.key) == ("group", "spectral") and n_rows > MOST_SPECTRAL_ROWS
    return f"It is too slow past {MOST_SPECTRAL_ROWS:,} rows." if is_slow else None


def _are_distances(numbers: pd.DataFrame) -> bool:
    if len(numbers) != len(numbers.columns):
        return False
    square = numbers.to_numpy(float, na_value=np.nan)
    return bool((square >= 0).all() and (square == square.T).all() and not square.diagonal().any())
