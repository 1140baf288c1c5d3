from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.cli.shared import Shared, takes
from glasswood.common.options import RunOptions, TableOptions


@options.reads_table
@takes(TableOptions, RunOptions)
def map(
    file: options.TableFile,
    target: Annotated[str | None, Option(help="An outcome: it colours the nodes, and local models are tested.")] = None,
    out: Annotated[Path | None, Option(help="A folder for map.html, map.graphml and the tables.")] = None,
    lens: Annotated[
        list[str] | None,
        Option(help="One or two of density, eccentricity, pca, pca2 and the columns' names. [default: density]"),
    ] = None,
    intervals: Annotated[int | None, Option(help="How many along each lens. [default: by the count of rows]")] = None,
    overlap: Annotated[float, Option(help="The share of an interval that the next one also covers.")] = 0.4,
    spacing: Annotated[str, Option(help="Intervals of equal counts, or of equal widths.")] = "counts",
    distance: Annotated[str, Option(help="euclidean, manhattan, chebyshev or cosine.")] = "euclidean",
    clusterer: Annotated[str, Option(help="gaps, single, dbscan, kmeans or none.")] = "gaps",
    clusters: Annotated[int, Option(help="How many kmeans makes in each slice.")] = 2,
    bandwidth: Annotated[float | None, Option(help="The density's, in standard deviations. [default: chosen]")] = None,
    learners: Annotated[list[str] | None, Option(help="Which to test. [default: linear,cart,svm,forest,mlp]")] = None,
    no_compare: Annotated[bool, Option("--no-compare", help="Let the target only colour the graph.")] = False,
    max_rows: Annotated[int, Option(help="The most rows to train on.")] = 6000,
    as_json: options.Json = False,
    *,
    shared: Shared,
    reading: dict[str, Any],
) -> None:
    """Draw a table's shape as a graph, and test whether local models help."""
    import glasswood as gw
    from glasswood.exploring.map.result import OUTPUT_FILES

    options.refuse_both("--learners", "--no-compare", learners and no_compare)
    if out:
        options.check_out_folder(out, OUTPUT_FILES, [file])
    table = gw.read(file, kinds=shared.file_kinds, **reading)
    table.index = range(1, len(table) + 1)  # Commands count rows from 1.
    result = gw.map(
        table,
        target,
        lens=options.names(lens or [], table.columns) or None,
        intervals=intervals,
        overlap=overlap,
        spacing=spacing,
        distance=distance,
        clusterer=clusterer,
        clusters=clusters,
        bandwidth=bandwidth,
        learners=[] if no_compare else options.names(learners or []) or None,
        max_rows=max_rows,
        **shared.keywords(table.columns),
    )
    written = result.save(out) if out else []
    options.show(result, as_json)
    files = ", ".join(str(path) for path in written)
    options.tell(f"Wrote {files}" if out else "To see the graph and keep the tables, add --out FOLDER.")
