import ast
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from glasswood.cli import fitting, options
from glasswood.cli.destinations import check_out_file
from glasswood.cli.shared import Shared, takes
from glasswood.common.options import ALL_GROUPS
from glasswood.errors import GlasswoodError
from glasswood.output import is_a_stream

_WORDS = {"none": None, "true": True, "false": False}


@options.reads_table
@takes(*ALL_GROUPS)
def train(
    context: Context,
    file: options.TableFile,
    formula: fitting.Formula = None,
    target: fitting.Target = None,
    method: Annotated[str, Option(help="A key from `glasswood learners`.")] = "scorecard",
    out: Annotated[Path | None, Option(help="A file for the model, such as model.gw.")] = None,
    grid: Annotated[
        list[str] | None, Option(help="SETTING=A,B,C: values to try. [default: the method's own small grid]")
    ] = None,
    setting: Annotated[list[str] | None, Option("--set", help="SETTING=VALUE: a fixed setting.")] = None,
    tune: Annotated[bool, Option(help="Whether to try a grid.")] = True,
    max_size: Annotated[int | None, Option(help="The largest model to fit.")] = None,
    bootstrap: Annotated[int | None, Option(help="Use this many bootstraps in place of folds.")] = None,
    split: Annotated[bool, Option("--split", help="Fit, choose and score on a 50/25/25 split.")] = False,
    as_json: options.Json = False,
    *,
    shared: Shared,
    reading: dict[str, Any],
) -> None:
    """Tune and fit one learner, and say what to expect of it."""
    import glasswood as gw

    if out:
        if out.is_dir():
            raise GlasswoodError(f"{out} is a folder. Give --out a file, such as {out / 'model.gw'}.")
        if not is_a_stream(out):
            options.require_writable_folder(out.parent)
        check_out_file(out, "model", [file])
    tried = {
        name: list(map(_value, _listed(values)))
        for name, values in options.assignments(grid or [], "--grid", "cost=0.25,1,4").items()
    }
    fixed = {name: _value(text) for name, text in options.assignments(setting or [], "--set", "k=5").items()}
    wanted = fitting.wanted(target, formula)
    table = fitting.read(context, file, shared.file_kinds, reading)
    result = gw.train(
        wanted,
        table,
        method,
        grid=tried or None,
        settings=fixed or None,
        max_size=max_size,
        tune=tune,
        bootstrap=bootstrap,
        split=split,
        **shared.keywords(table.columns),
    )
    # The file first: a reader that closes the pipe early must not cost the user the run.
    written = result.save(out) if out else None
    summary = None
    try:
        summary = result.summary() if method == "linear" else None
    except GlasswoodError as error:
        options.tell(f"There is no classical table. {error}")
    if as_json:
        options.print_json(result.to_dict() | ({} if summary is None else {"summary": summary.to_dict()}))
    else:
        parts = [result] if summary is None else [result, summary]
        print(*parts, sep="\n\n", end="\n\n", flush=True)
    options.tell(f"Wrote {written}" if written else "To keep the model, add --out model.gw.")


def _listed(text: str) -> list[str]:
    """Split at the commas outside brackets."""
    commas = []
    depth = 0
    for place, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth <= 0:
            commas.append(place)
    return [text[start + 1 : end] for start, end in pairwise([-1, *commas, len(text)])]


def _value(text: str) -> Any:
    """A number, none, true or false, a list such as [64,32], or else a word."""
    text = text.strip()
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return text
