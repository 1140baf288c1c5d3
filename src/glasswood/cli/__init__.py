"""The command line. Commands import the library inside their bodies, so that `--help` is instant."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer

from glasswood.cli import (
    advise,
    audit,
    compare,
    demo,
    edit,
    evaluate,
    explain,
    explore,
    export,
    importance,
    learners,
    map,
    network,
    predict,
    refit,
    rules,
    scales,
    show,
    stream,
    train,
    validity,
)
from glasswood.errors import GlasswoodError
from glasswood.output import settle_drafts
from glasswood.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    demo.demo,
    advise.advise,
    explore.explore,
    compare.compare,
    train.train,
    refit.refit,
    edit.edit,
    stream.stream,
    predict.predict,
    evaluate.evaluate,
    show.show,
    explain.explain,
    importance.importance,
    rules.rules,
    export.export,
    audit.audit,
    map.map,
    scales.scales,
    scales.factors,
    network.network,
    validity.validity,
    learners.learners,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"glasswood {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Decision models that fit on a page, with an honest account of what they give up."""


def _stop_at_once(*_: Any) -> None:
    # Fits in other threads cannot be interrupted, and waiting for them is what Ctrl-C is meant to avoid.
    settle_drafts()
    show_cursor = "\x1b[?25h" if sys.stderr.isatty() else ""
    with suppress(OSError):
        os.write(sys.stderr.fileno(), f"{show_cursor}\nStopped.\n".encode())
    os._exit(128 + signal.SIGINT)


def main() -> None:
    signal.signal(signal.SIGINT, _stop_at_once)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="glasswood")
        finally:
            sys.stdout.flush()
    except OSError as error:  # A closed pipe, or a full disk under standard output.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again on the way out.
        sys.exit(1 if isinstance(error, BrokenPipeError) else f"Error: {error}")
    except (GlasswoodError, MemoryError) as error:
        from glasswood.models.phrases import printable

        cause = error if isinstance(error, GlasswoodError) else "Out of memory. Use fewer rows, columns or --jobs."
        sys.exit(f"Error: {printable(cause)}")
    finally:
        gc.freeze()  # Collecting the libraries' objects on the way out would take up to a second.
