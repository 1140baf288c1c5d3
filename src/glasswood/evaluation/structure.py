"""Methods that group rows or reduce columns, and the scikit-learn lines that run them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.evaluation.suggestions import Method, Plan
from glasswood.models.phrases import named

FEWEST_ROWS = 4
NEIGHBOUR_ROWS = 100
MOST_LEVELS = 50
MOST_TOPICS = 20


class _Recipe(NamedTuple):
    aim: str
    key: str
    title: str
    why: str
    code: str
    needs_neighbours: bool = False
    most_rows: float = np.inf


_RECIPES = (
    _Recipe(
        "group",
        "kmeans",
        "k-means",
        "It finds compact groups at any size, each with a centre that describes it. Try several numbers of groups.",
        "groups = cluster.KMeans(3, n_init=10, random_state=0).fit_predict(X)",
    ),
    _Recipe(
        "group",
        "spectral",
        "Spectral clustering",
        "It follows chains of near neighbours, so it finds long or curved groups that k-means would cut.",
        'groups = cluster.SpectralClustering(3, affinity="nearest_neighbors", random_state=0).fit_predict(X)',
        needs_neighbours=True,
        most_rows=10_000,
    ),
    _Recipe(
        "reduce",
        "pca",
        "Principal components",
        "It keeps the most variation at any size, and each axis is a weighted sum of columns that you can read.",
        "points = decomposition.PCA(2, random_state=0).fit_transform(X)",
    ),
    _Recipe(
        "reduce",
        "mds",
        "Multidimensional scaling",
        "It draws a map that keeps the distances between rows, though its axes mean nothing.",
        "points = manifold.smacof(metrics.pairwise_distances(X), n_init=1, random_state=0)[0]",
        most_rows=2_000,
    ),
    _Recipe(
        "reduce",
        "isomap",
        "Isomap",
        "It measures distance along near neighbours, so it unrolls a curved shape that principal components flatten.",
        "points = manifold.Isomap(n_neighbors=10).fit_transform(X)",
        needs_neighbours=True,
        most_rows=5_000,
    ),
    _Recipe(
        "reduce",
        "spectral",
        "Spectral embedding",
        "It keeps near neighbours together, which shows groups better than distances.",
        "points = manifold.SpectralEmbedding(n_neighbors=10, random_state=0).fit_transform(X)",
        needs_neighbours=True,
        most_rows=10_000,
    ),
)
_DISTANCE_RECIPES = (
    _Recipe(
        "group",
        "linkage",
        "Average linkage",
        "It joins the nearest groups in turn, and needs only their distances. Try several numbers of groups.",
        'groups = cluster.AgglomerativeClustering(3, metric="precomputed", linkage="average").fit_predict(X)',
    ),
    _Recipe(
        "reduce",
        "mds",
        "Multidimensional scaling",
        "It draws the map whose distances come nearest to those in the table.",
        "points = manifold.smacof(X, n_init=4, random_state=0)[0]",
    ),
)
_TITLES = {"group": "To group the rows", "reduce": "To reduce the columns"}


def structure_methods(frame: pd.DataFrame, columns: Sequence[Column], aim: str, opening: list[str]) -> Plan:
    """`opening` is the Python that puts the frame in `table`."""
    if len(frame) < FEWEST_ROWS:
        raise GlasswoodError(f"It takes at least {FEWEST_ROWS} rows to {aim} a table, and this has {len(frame)}.")
    varying = [column for column in columns if frame[column.name].nunique() > 1]
    numbers = [column.name for column in varying if column.kind == "number"]
    levelled = [column.name for column in varying if column.has_levels and len(column.levels) <= MOST_LEVELS]
    texts = [column.name for column in varying if column.kind == "text"]
    recipes: Sequence[_Recipe] = _RECIPES
    has_two_axes = True
    if _are_distances(frame[numbers]):
        recipes, used, how = _DISTANCE_RECIPES, numbers, "The table holds the distances between its rows."
        steps = [f"X = {_selection(frame, used)}.to_numpy(float)"]
    elif numbers or levelled:
        used, how = numbers + levelled, "Numbers are scaled alike, with the mean for a blank; a level counts as 0 or 1."
        has_two_axes = len(used) > 1
        parts = [f"{_selection(frame, numbers)}.astype(float).apply(lambda x: (x - x.mean()) / x.std()).fillna(0)"]
        parts = parts * bool(numbers)
        parts += [f'pd.get_dummies({_selection(frame, levelled)}.astype("category"), dtype=float)'] * bool(levelled)
        steps = ["import pandas as pd", f"X = pd.concat([{', '.join(parts)}], axis=1).to_numpy()"]
    elif texts:
        used, how = texts[:1], "The text is weighed by its words, and these are condensed into topics."
        steps = [
            "from sklearn.feature_extraction.text import TfidfVectorizer",
            f'words = TfidfVectorizer().fit_transform(table[{texts[0]!r}].fillna(""))',
            f"X = decomposition.TruncatedSVD(min({MOST_TOPICS}, *words.shape), random_state=0).fit_transform(words)",
        ]
    else:
        raise GlasswoodError(f"No column of numbers, categories or text varies, so there is nothing to {aim}.")
    if left_out := sorted({column.name for column in columns} - set(used)):
        how += f" Left out: {named(left_out)}."
    suited, unsuited = [], []
    for recipe in (each for each in recipes if each.aim == aim):
        if objection := _objection(recipe, len(frame), has_two_axes):
            unsuited.append(Method(recipe.key, recipe.title, objection))
        else:
            suited.append(Method(recipe.key, recipe.title, recipe.why, recipe.code))
    start = [*opening, "from sklearn import cluster, decomposition, manifold, metrics", *steps]
    return Plan(aim, _TITLES[aim], f"{how} In Python, first:", start, suited, unsuited=unsuited)


def _objection(recipe: _Recipe, n_rows: int, has_two_axes: bool) -> str | None:
    if not has_two_axes and (recipe.aim == "reduce" or recipe.needs_neighbours):
        return "It needs at least two columns."
    if recipe.needs_neighbours and n_rows < NEIGHBOUR_ROWS:
        return f"Under {NEIGHBOUR_ROWS} rows, a row's nearest neighbours are not near."
    return f"It is too slow past {recipe.most_rows:,} rows." if n_rows > recipe.most_rows else None


def _are_distances(numbers: pd.DataFrame) -> bool:
    if len(numbers) != len(numbers.columns):
        return False
    square = numbers.to_numpy(float, na_value=np.nan)
    return bool((square >= 0).all() and (square == square.T).all() and not square.diagonal().any())


def _selection(frame: pd.DataFrame, names: list[str]) -> str:
    """The shorter of two ways to pick these columns."""
    wanted = set(names)
    rest = [name for name in frame.columns if name not in wanted]
    return min(f"table[{names!r}]", f"table.drop(columns={rest!r})" if rest else "table", key=len)
