"""The `network` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.cli.answering import Blank, Items, Levels, Range, answering


@options.reads_table
def network(
    file: options.TableFile,
    items: Items = None,
    exclude: options.Exclude = None,
    out: Annotated[Path | None, Option(help="A folder for the page, the GraphML and the tables.")] = None,
    correlation: Annotated[str, Option(help="pearson or spearman.")] = "pearson",
    missing: Annotated[str, Option(help="pairwise, or complete for rows that answer every item.")] = "pairwise",
    gamma: Annotated[float, Option(help="EBIC's liking for few edges, from 0 to 1.")] = 0.5,
    screen: Annotated[bool, Option(help="Isolate items that relate to the others only by chance.")] = True,
    bootstraps: Annotated[
        int | None, Option(help="Resamples; 0 for none. [default: 500, and fewer above 50 items]")
    ] = None,
    construct: Annotated[str | None, Option(help="The column of constructs.")] = None,
    measure: Annotated[str | None, Option(help="The column of their measures.")] = None,
    source: Annotated[str | None, Option(help="The column of one end of each edge.")] = None,
    target: Annotated[str | None, Option(help="The column of the other end.")] = None,
    weight: Annotated[str | None, Option(help="The column of weights.")] = None,
    domain: Annotated[str | None, Option(help="The column of the construct's or source's domain.")] = None,
    threshold: Annotated[float, Option(help="The similarity of near-duplicates, and containment of 'within'.")] = 0.8,
    domains: Annotated[Path | None, Option(help="A table of two columns: node and domain.")] = None,
    between: Annotated[list[str] | None, Option(help="Two domains to join. [default: every two]")] = None,
    response_range: Range = None,
    levels: Levels = None,
    blank: Blank = None,
    seed: options.Seed = 0,
    jobs: Annotated[int, Option("--jobs", "--n-jobs", help="Cores for resampling; -1 for all.")] = 1,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show how measures or constructs relate, as a network.

    FILE holds measures (a column for each item), constructs (columns construct, measure, weight and domain) or
    edges (source, target and weight).
    """
    import glasswood as gw
    from glasswood.exploring.network.lists import find_columns
    from glasswood.exploring.network.result import OUTPUT_FILES

    if out:
        options.check_out_folder(out, OUTPUT_FILES, [file, *([domains] if domains else [])])
    table = options.read_and_tell(file, {}, reading)
    stated: dict[str, Any] = {"construct": construct, "measure": measure, "source": source, "target": target}
    stated |= {"weight": weight, "domain": domain}
    columns = {} if items else find_columns(table, stated)[1]
    if names := [name for role, name in columns.items() if role != "weight" and table[name].dtype.kind != "O"]:
        # Names such as 1.1 and 1.10 are not numbers.
        table = gw.read(file, kinds=dict.fromkeys(names, "identifier"), **reading)
    result = gw.network(
        table,
        options.names(items, table.columns) if items else None,
        exclude=options.names(exclude or [], table.columns),
        correlation=correlation,
        missing=missing,
        gamma=gamma,
        screen=screen,
        bootstraps=bootstraps,
        threshold=threshold,
        domains=gw.read(domains, as_text=True) if domains else None,
        between=(between if len(between) == 2 else options.names(between)) if between else None,
        seed=seed,
        n_jobs=jobs,
        **stated,
        **answering(response_range, levels, blank),
    )
    written = result.save(out) if out else []
    options.show(result, as_json)
    if written:
        options.tell(f"Wrote {written[0]}, with the GraphML and the tables beside it")
