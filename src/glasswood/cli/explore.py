from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options


@options.reads_table
def explore(
    file: options.TableFile,
    target: Annotated[str | None, Option(help="A column to relate the others to.")] = None,
    distances: Annotated[
        bool | None, Option(help="The file is a matrix of distances. [default: if it is a valid one]")
    ] = None,
    out: Annotated[Path | None, Option(help="A folder for explore.html and the tables as CSV.")] = None,
    methods: Annotated[
        list[str] | None, Option(help="Of pca, classical, metric, nonmetric, sammon, isomap, spectral. [default: all]")
    ] = None,
    k: Annotated[int | None, Option("--k", help="The number of clusters. [default: by the silhouette]")] = None,
    scale: Annotated[
        str, Option(help="soft: standard deviations, with outliers drawn in; standard; or none: the columns' units.")
    ] = "soft",
    neighbours: Annotated[int | None, Option(help="Each row's links in isomap and spectral. [default: 10]")] = None,
    exclude: options.Exclude = None,
    kind: options.Kinds = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Profile a table, relate its columns, and draw and cluster its rows."""
    import glasswood as gw
    from glasswood.exploring.profile.exploration import OUTPUT_FILES

    if out:
        options.check_out_folder(out, OUTPUT_FILES, [file])
    to_read, stated = options.kinds(kind)
    table = gw.read(file, kinds=to_read, **reading)
    result = gw.explore(
        table,
        target,
        distances=distances,
        methods=options.names(methods) if methods else None,
        k=k,
        scale=scale,
        neighbours=neighbours,
        exclude=options.names(exclude or [], table.columns),
        kinds=stated,
        seed=seed,
    )
    written = result.save(out) if out else []
    options.show(result, as_json)
    options.tell(
        f"Wrote {written[0]}, and beside it {', '.join(path.name for path in written[1:])}"
        if out
        else "For a page with the figures, and the tables as CSV, add --out FOLDER."
    )
