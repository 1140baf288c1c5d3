"""Write the manual's command and API reference from the help texts and docstrings: python tools/reference.py"""

import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

from typer.main import get_command

import glasswood as gw
from glasswood.cli import app
from glasswood.learners.table import LEARNERS, class_homes

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by tools/reference.py. Change the code, then run that. -->"
WIDTH = 120


def pages() -> dict[str, str]:
    return {"commands.md": _page(_commands()), "api.md": _page(_api())}


def _page(blocks: list[str]) -> str:
    return "\n\n".join([NOTICE, *filter(None, blocks)]) + "\n"


def _commands() -> list[str]:
    commands = get_command(app).commands
    names = [each.name for each in commands["compare"].params]
    reading = commands["compare"].params[names.index("sheet") :]
    blocks = [
        "# Commands",
        "`glasswood COMMAND --help` prints the same. An option for several values can be repeated.",
        " · ".join(f"[{name}](#{name})" for name in commands),
    ]
    shared = [_row(each) for each in reading]
    for name, command in commands.items():
        arguments = [each.metavar for each in command.params if each.param_type_name == "argument"]
        rows = [_row(each) for each in command.params]
        own = [row for row in rows if row not in shared]
        blocks += [f"## {name}", f"`{' '.join(['glasswood', name, *arguments])}`: {_prose(command.help)}", _table(own)]
        if own != rows:
            blocks.append("It also takes the [reading options](#reading-options).")
    return [*blocks, "## Reading options", "See [data files](data-files.md#options).", _table(shared)]


def _row(parameter: Any) -> str:
    is_argument = parameter.param_type_name == "argument"
    names = [parameter.metavar] if is_argument else [*parameter.opts, *parameter.secondary_opts]
    text = re.sub(r"\[default: (.*)\]", r"Default: \1.", parameter.help)
    if parameter.required and not is_argument:
        text += " Required."
    elif not is_argument and not parameter.is_flag and parameter.default is not None:
        text += f" Default: {parameter.default}."
    return "| " + " | ".join([", ".join(f"`{name}`" for name in names), _prose(text).replace("|", r"\|")]) + " |"


def _table(rows: list[str]) -> str:
    return "\n".join(["| Option | Meaning |", "| --- | --- |", *rows]) if rows else ""


def _api() -> list[str]:
    public = {name: getattr(gw, name) for name in gw.__all__ if name not in class_homes()}
    functions = {name: each for name, each in public.items() if inspect.isfunction(each)}
    blocks = [
        "# Python API",
        "Every name is under `import glasswood as gw`. Bad input raises `gw.GlasswoodError`, whose message names the "
        "remedy.\nEach result's fields are on its topic's page, as are those of [a model](models.md).",
        " · ".join([*(f"[{name}](#{name})" for name in functions), "[the learners](#learners)"]),
        "## Functions",
    ]
    for name, function in functions.items():
        blocks += [f"### {name}", _signatures({name: function}), _described(function)]
    blocks += [
        "## Learners",
        "`gw.learner(key, task, **settings)` makes the same objects. See [learners](learners.md).",
    ]
    for key, entry in LEARNERS.items():
        classes = {name: getattr(gw, name) for name in (entry.classifier, entry.regressor) if name}
        blocks += [f"### {key}", _signatures(classes), *dict.fromkeys(map(_described, classes.values()))]
    return blocks


def _signatures(named: dict[str, Any]) -> str:
    lines = []
    for name, each in named.items():
        bare = [one.replace(annotation=one.empty) for one in inspect.signature(each).parameters.values()]
        lines.append(textwrap.fill(f"gw.{name}{inspect.Signature(bare)}", WIDTH, subsequent_indent="    "))
    return "\n".join(["```text", *lines, "```"])


def _described(documented: Any) -> str:
    """The docstring up to its examples, with the lines that describe arguments as a list."""
    text = _prose(inspect.cleandoc(documented.__doc__ or "").partition(">>>")[0].strip())
    before, _, arguments = text.partition("Args:\n")
    text = before + textwrap.dedent(arguments)
    return re.sub(r"^([a-z_]+(?:, [a-z_]+)*): ", r"- `\1`: ", text, flags=re.MULTILINE)


def _prose(text: str) -> str:
    """Outside code, Markdown would take `low<middle<high` for a tag and `a*b` for emphasis."""
    return re.sub(r"(`[^`]*`)|([<*])", lambda found: found[1] or "\\" + found[2], text)


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, "utf-8")
