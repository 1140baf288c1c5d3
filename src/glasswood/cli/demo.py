from pathlib import Path
from typing import Annotated

from typer import Option

from glasswood.cli import options
from glasswood.cli.compare import deliver

TABLE_NAME = "synthetic_loans.csv"


def demo(
    out: Annotated[Path, Option(help="A folder for the table and the results.")] = Path("glasswood-demo"),
    as_json: options.Json = False,
) -> None:
    """Run the whole job on a built-in table of synthetic loans."""
    import glasswood as gw
    from glasswood.output import write_atomically

    options.require_writable_folder(out)
    table = write_atomically(out / TABLE_NAME, gw.demo_loans().to_csv(index=False).encode())
    options.tell(f"The loans in {table} are synthetic: no row describes a real person.")
    options.tell(f"$ glasswood compare {table} --target repaid --out {out}")
    deliver(gw.compare(gw.read(table), "repaid", progress=True), out, as_json)
    options.tell(f"Next, open {out / 'report.html'}, or score rows: glasswood predict {out / 'model.gw'} {table}")
