from importlib.util import find_spec
from typing import Annotated, Any

from typer import Context, Option

from glasswood.cli import fitting, options
from glasswood.cli.shared import Shared, takes
from glasswood.common.options import FoldOptions, InputOptions, RunOptions, TableOptions
from glasswood.errors import GlasswoodError


@options.reads_table
@takes(TableOptions, InputOptions, FoldOptions, RunOptions)
def edit(
    context: Context,
    model: options.ModelFile,
    file: options.TableFile,
    port: Annotated[
        int, Option(min=0, max=65535, help="The port on this machine. [default: a free one]", show_default=False)
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    *,
    shared: Shared,
    reading: dict[str, Any],
) -> None:
    """Edit a card in the browser, and see its points and scores follow."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise GlasswoodError("The editor needs two more libraries: pip install starlette uvicorn")
    import webbrowser

    import glasswood as gw
    from glasswood.editor.server import Editor
    from glasswood.editor.session import Session

    first = gw.load(model)
    table = fitting.read(context, file, shared.file_kinds, reading)
    editor = Editor(Session(first, table, model, shared.keywords(table.columns)), port)
    print(editor.address, flush=True)
    options.tell("The editor is at that address. Edits are kept as you go; Ctrl+C stops it.")
    if browser:
        webbrowser.open(editor.address)
    editor.run()
