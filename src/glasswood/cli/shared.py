"""The flags for the groups of `common.options`, and the way from flags back to keywords.

An option of a plain type becomes a flag by itself. Only those that are typed differently in a shell are listed here.
"""

from collections.abc import Callable, Iterable
from dataclasses import Field, dataclass, fields
from functools import wraps
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.cli.options import Flag
from glasswood.common.options import Columns
from glasswood.errors import GlasswoodError


def _flag(kind: Any, text: str, *names: str, default: Any = None, metavar: str | None = None) -> Flag:
    return Flag(Annotated[kind, Option(*names, help=text, metavar=metavar)], default)


def _switch(name: str, text: str) -> Flag:
    return _flag(bool, text, name, default=False)


_MANY = list[str] | None
_OWN_FLAGS: dict[str, dict[str, Flag]] = {
    "kinds": {"kind": Flag(options.Kinds)},
    "group": {
        "group": _flag(str | None, "Keep rows that share this column's value in one fold."),
        "no_group": _switch("--no-group", "Let the rows of a repeated unit fall in different folds."),
    },
    "time": {
        "time": _flag(str | None, "Test only on rows later than the training rows, by this column."),
        "no_time": _switch("--no-time", "Shuffle the rows, even where later ones are harder."),
    },
    "weights": {"weights": _flag(str | None, "A column of sampling weights. Their scale plays no part.")},
    "counts": {"counts": _flag(str | None, "A column that says how many cases each row stands for.")},
    "scheduler": {
        "scheduler": _flag(
            str | None, "Run the folds on this Dask scheduler's workers, which see the table.", metavar="ADDRESS"
        )
    },
    "cost": {
        "cost": _flag(
            _MANY, "ACTUAL:DECIDED=PRICE for an error, or ACTUAL=PRICE for missing a class. Other errors cost 1."
        )
    },
    "rules": {
        "rules": _flag(_MANY, "A policy rule that decides before the model, such as 'no if age < 18'.", "--rule")
    },
    "monotone": {
        "monotone": _flag(
            _MANY, "COLUMN=up or COLUMN=down: how the target, or the favourable class's chance, may move with it."
        )
    },
    "codes": {
        "codes": _flag(_MANY, "COLUMN=A,B: numbers that are no amounts. Each gets its own row on the scorecard.")
    },
    "points": {
        "points": _switch("--points", "Give the scorecard bands only, to add up by hand."),
        "bedside": _switch("--bedside", "As --points, with each column's points starting from 0."),
    },
    "reference": {"reference": Flag(options.Reference)},
    "n_jobs": {"n_jobs": _flag(int, "Cores to use; -1 for all.", "--jobs", "--n-jobs", default=-1)},
    "progress": {},
}


@dataclass(frozen=True)
class Shared:
    """A command's shared flags, as they were typed."""

    declared: list[Field[Any]]
    typed: dict[str, Any]

    @property
    def file_kinds(self) -> dict[str, Any]:
        return options.kinds(self.typed["kind"])[0]

    def keywords(self, columns: Iterable[str]) -> dict[str, Any]:
        """For the Python function. The table's `columns` show which commas are part of a name."""
        known = list(columns)
        return {each.name: self._value(each, known) for each in self.declared}

    def _value(self, option: Field[Any], columns: list[str]) -> Any:
        typed = self.typed
        match option.name:
            case "progress":
                return True
            case "kinds":
                return options.kinds(typed["kind"])[1] or None
            case "group" if typed["no_group"]:
                return False
            case "time" if typed["no_time"]:
                return False
            case "points" if typed["bedside"]:
                return "bedside"
            case name if typed[name] is None:
                return option.default
            case "cost":
                return options.assignments(typed["cost"], "--cost", "bad:good=5")
            case "monotone":
                return options.assignments(typed["monotone"], "--monotone", "income=up")
            case "codes":
                return _codes(typed["codes"])
            case name:
                return options.names(typed[name], columns) if option.type is Columns else typed[name]


def takes(*groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the flags of these groups of options. It receives them as `shared`."""
    declared = [each for group in groups for each in fields(group)]
    flags = {name: flag for each in declared for name, flag in _flags_of(each).items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_shared(**given: Any) -> None:
            typed = {name: given.pop(name) for name in flags}
            options.refuse_both("--group", "--no-group", typed["group"] and typed["no_group"])
            options.refuse_both("--time", "--no-time", typed["time"] and typed["no_time"])
            command(**given, shared=Shared(declared, typed))

        return options.with_flags(with_shared, command, "shared", flags)

    return decorate


def _flags_of(option: Field[Any]) -> dict[str, Flag]:
    if option.name in _OWN_FLAGS:
        return _OWN_FLAGS[option.name]
    meaning = option.metadata["meaning"]
    if option.type is Columns:
        return {option.name: _flag(_MANY, meaning)}
    if option.default is False:
        return {option.name: _switch(f"--{option.name.replace('_', '-')}", meaning)}
    kind = str | None if option.type is Any else option.type
    return {option.name: _flag(kind, meaning, default=option.default)}


def _codes(texts: list[str]) -> dict[str, list[float]]:
    """A column may be named again, with more codes."""
    codes: dict[str, list[float]] = {}
    for text in texts:
        [(column, listed)] = options.assignments([text], "--codes", "bureau=-7,-8").items()
        try:
            codes.setdefault(column, []).extend(map(float, listed.split(",")))
        except ValueError:
            raise GlasswoodError(
                f"The codes of {column!r} are {listed!r}. Give numbers with commas between them, such as -7,-8."
            ) from None
    return codes
