from typing import Annotated

from typer import Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError


def show(
    model: options.ModelFile,
    record: Annotated[bool, Option("--record", help="Print how the model was made, and how to repeat it.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print a saved model."""
    import glasswood as gw

    loaded = gw.load(model)
    if record and loaded.record is None:
        raise GlasswoodError(f"{model} holds no record, as no file of format 1 does. Train the model again to get one.")
    if as_json:
        made = loaded.record and loaded.record.to_dict()
        options.print_json(made if record else loaded.to_dict() | {"record": made})
    else:
        print(loaded.record if record else loaded.describe())
