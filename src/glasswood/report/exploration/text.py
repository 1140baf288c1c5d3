"""An exploration in words and rows of cells, and as text for a terminal."""

from typing import TYPE_CHECKING

import pandas as pd

from glasswood.models.phrases import counted, named, percent, printable, rounded
from glasswood.report.canvas import clipped
from glasswood.report.estimates import bullets, fixed
from glasswood.report.layout import aligned, hanging, joined

if TYPE_CHECKING:
    from glasswood.exploring.embeddings.embed import Embedding
    from glasswood.exploring.profile.clusters import Clusters
    from glasswood.exploring.profile.exploration import Exploration

PRINTED_ROWS = 5
LONGEST_NAME = 40
MEASURES = {"spearman": "Spearman's correlation", "correlation_ratio": "correlation ratio", "cramers_v": "Cramér's V"}
OWN_FIGURES = {
    "variance": "keeps {:.0%} of the variance",
    "sammon_stress": "Sammon's stress {:.4f}",
    "kruskal_stress": "Kruskal's stress {:.3f}",
    "residual_variance": "residual variance {:.3f}",
}
FAITHFULNESS_LEGEND = (
    "Trustworthiness is 1 if each row's neighbours in the drawing are its true ones, and about 0.5 by chance. Rank "
    "correlation is between true and drawn distances. Stress is their relative error, and 0 is exact."
)
Rows = list[list[str]]


def short(name: object, most: int = LONGEST_NAME) -> str:
    return clipped(printable(name), most)


def title(result: "Exploration") -> str:
    if result.columns is None:
        return f"The distances between {counted(result.n_rows, 'row')}."
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in result.columns["kind"].value_counts().items())
    return f"{counted(result.n_rows, 'row')} and {counted(len(result.columns), 'column')} ({kinds})."


def findings(result: "Exploration") -> list[str]:
    found = []
    if result.columns is not None:
        gaps = result.columns["blank_share"]
        found.append(
            f"{percent((result.complete_rows or 0) / result.n_rows)} of rows are complete. Blanks are in "
            f"{counted((gaps > 0).sum(), 'column')}, most in {short(gaps.idxmax())} ({percent(gaps.max())})."
            if gaps.any()
            else "No cell is blank."
        )
    if result.related is not None:
        real = result.related.index[result.related["beyond_chance"]].tolist()
        found.append(
            f"Related to {short(result.target)} beyond chance, strongest first: {named(real)}."
            if real
            else f"No column alone is related to {short(result.target)} beyond chance."
        )
    if result.pairs is not None and len(result.pairs):
        (one, other) = result.pairs.index[0]
        strength = result.pairs["association"].iloc[0]
        found.append(f"The closest pair of columns is {short(one)} and {short(other)} ({fixed(strength)}).")
    if result.variance is not None and len(result.variance) > 2:
        found.append(f"Two principal components keep {percent(result.variance['cumulative'].iloc[1])} of the variance.")
    if len(result.embeddings) > 1:
        best = result.embeddings[result.faithfulness["trustworthiness"].round(3).idxmax()]
        score = fixed(best.faithfulness["trustworthiness"])
        found.append(f"The drawing that keeps neighbours best: {best.title} (trustworthiness {score}).")
    if result.clusters:
        found.append(cluster_verdict(result.clusters))
    if result.persistence is not None:
        n_loops = int(result.persistence["stands_out"].sum())
        found.append(
            f"The persistence diagram has {counted(n_loops, 'lasting loop') if n_loops else 'no lasting loop'}."
        )
    return found


def cluster_verdict(clusters: "Clusters") -> str:
    k = clusters.k
    score = fixed(clusters.choices.at[clusters.k, "silhouette"])
    verdict = {
        "clear": f"K-means finds {k} clusters that lie well apart",
        "weak": f"K-means finds {k} clusters, weakly separated",
        "none": f"K-means finds no distinct groups: its {k} clusters are hardly further apart than slices of one cloud",
    }[clusters.separation]
    other = f" The suggested number is {clusters.suggested}." if k != clusters.suggested else ""
    return f"{verdict} (silhouette {score}; an even cloud scores {fixed(clusters.even_silhouette)}).{other}"


def cluster_description(row: pd.Series) -> str:
    if "members" in row:
        return f"{row['members']}."
    if not row["rule"]:
        return "No short rule sets it apart."
    return (
        f"{row['rule']}. The rule covers {percent(row['recall'])} of the cluster, and {percent(row['precision'])} of "
        "the rows that meet it belong."
    )


def cluster_size(row: pd.Series, target: str | None = None) -> str:
    size = f"{counted(row['rows'], 'row')} ({percent(row['share'])})"
    shares = row[row.index.str.startswith("target_share_")].dropna().astype(float).nlargest(3)
    if target is not None and len(shares):
        parts = [f"{percent(share)} {short(name.removeprefix('target_share_'))}" for name, share in shares.items()]
        return f"{size}; {short(target)}: {', '.join(parts)}"
    has_mean = target is not None and pd.notna(row.get("target_mean"))
    return f"{size}; mean {short(target)} {rounded(row['target_mean'])}" if has_mean else size


def own_figure(embedding: "Embedding") -> str:
    figures = embedding.faithfulness
    return "".join(text.format(figures[name]) for name, text in OWN_FIGURES.items() if pd.notna(figures.get(name)))


def faithfulness_rows(embeddings: "list[Embedding]") -> Rows:
    names = ["trustworthiness", "rank_correlation", "stress"]
    rows = [[each.title, *(fixed(each.faithfulness[name], 3) for name in names)] for each in embeddings]
    return [["embedding", "trustworthiness", "rank correlation", "stress"], *rows]


def pair_rows(pairs: pd.DataFrame, most: int) -> Rows:
    rows = [
        [f"{short(one)} and {short(other)}", fixed(row["association"]), MEASURES[row["measure"]]]
        for (one, other), row in pairs.head(most).iterrows()
    ]
    return [["closest pairs", "association", "measure"], *rows]


def missing_rows(missing: pd.DataFrame) -> Rows:
    rows = [[names, f"{count:,}", percent(share)] for names, count, share in missing.itertuples()]
    return [["blank in", "rows", "share"], *rows]


def related_rows(result: "Exploration", most: int) -> Rows:
    assert result.related is not None
    rows = [
        [short(name), fixed(row["strength"]), "yes" if row["beyond_chance"] else "no"]
        for name, row in result.related.head(most).iterrows()
    ]
    return [[f"related to {short(result.target)}", "strength", "beyond chance"], *rows]


def clusters_text(clusters: "Clusters") -> str:
    return joined([hanging("", cluster_verdict(clusters)), *_cluster_lines(clusters, None)], bullets(clusters.notes))


def _cluster_lines(clusters: "Clusters", target: str | None) -> list[str]:
    return [
        line
        for number, row in clusters.table.iterrows()
        for line in (f"Cluster {number}: {cluster_size(row, target)}", hanging("  ", cluster_description(row)))
    ]


def embedding_text(embedding: "Embedding") -> str:
    n_rows, n_axes = embedding.coordinates.shape
    head = embedding.coordinates.head(PRINTED_ROWS)
    title = f"{embedding.title} of {counted(n_rows, 'row')} in {counted(n_axes, 'dimension')}"
    own = own_figure(embedding)
    return joined(
        [f"{title}; {own}." if own else f"{title}."],
        aligned(faithfulness_rows([embedding])),
        aligned([["", *head.columns], *([short(name), *map(rounded, row)] for name, row in head.iterrows())]),
        bullets(embedding.notes),
    )


def exploration_text(result: "Exploration") -> str:
    return joined(
        [title(result), *bullets(findings(result))],
        aligned(related_rows(result, PRINTED_ROWS)) if result.related is not None else [],
        aligned(pair_rows(result.pairs, PRINTED_ROWS)) if result.pairs is not None and len(result.pairs) else [],
        aligned(faithfulness_rows(list(result.embeddings.values()))) if result.embeddings else [],
        _cluster_lines(result.clusters, result.target) if result.clusters else [],
        bullets(result.notes),
    )
