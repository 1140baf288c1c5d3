"""The options that several jobs share, each declared once.

A field here is a keyword of the Python functions that take its group, a line of their help, and a flag of their
commands. The command line imports this module to start, so it must import no library.
"""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, fields
from functools import wraps
from inspect import Parameter, cleandoc, signature
from typing import Any, Literal

from glasswood.common.arguments import require_count, require_jobs

type Columns = str | Sequence[str]
"""One name or several. At the command line, they may have commas between them."""


def option(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class TableOptions:
    """The roles of a table's columns."""

    task: str | None = option(None, "classification or regression. By default it is inferred.")
    kinds: Mapping[str, Any] | None = option(None, "The kind of each named column, or its levels from the lowest.")
    exclude: Columns = option((), "Columns to leave out.")
    group: str | bool | None = option(
        None, "A column whose rows stay in one fold. Repeated units are found and kept together too, unless False."
    )
    time: str | bool | None = option(
        None, "Test on later rows, by this column. By default a date by which they are harder; False for none."
    )


@dataclass(frozen=True)
class InputOptions:
    """What a learner gets beyond the table's own columns."""

    sentiment: Columns = option((), "Text columns that also get a sentiment score.")
    weights: Any = option(None, "Sampling weights, whose scale plays no part: a column's name, or one for each row.")
    counts: Any = option(None, "How many cases each row stands for: a column's name, or a number for each row.")
    horizon: int | None = option(None, "Predict each group's outcome this many periods of time ahead.")
    lag: Columns = option((), "With a horizon, columns whose earlier values and change are used too.")
    lags: int = option(1, "How many periods a lag looks back.")


@dataclass(frozen=True)
class FoldOptions:
    folds: int | None = option(None, "How many folds. By default 10, but train does less work on a long table.")
    repeats: int = option(1, "How many times to draw the folds.")

    def or_else(self, usual: int) -> int:
        return usual if self.folds is None else require_count("folds", self.folds, 2)


@dataclass(frozen=True)
class SearchOptions:
    metric: str | None = option(None, "What to rank by. By default cost if given, else log_loss or rmse.")
    select: int | None = option(None, "Keep this many columns, chosen within each fold.")
    scheduler: Any = option(None, "A Dask scheduler's address, or a Client, whose workers then run the folds' fits.")


@dataclass(frozen=True)
class DecisionOptions:
    cost: Any = option(
        None, "The price of each error, as {(actual, decided): price} or {actual: price of missing it}. Others cost 1."
    )
    cutoff: float | None = option(None, "Decide for the positive class from this probability.")
    select_top: float | None = option(None, "Decide for the positive class for this share of rows.")
    positive: Any = option(None, "The positive class. By default yes, true or 1; else the rarer.")
    rules: str | Sequence[str] = option((), "Policy rules that decide before the model, such as 'no if age < 18'.")


@dataclass(frozen=True)
class CardOptions:
    """What only a scorecard can follow. Each has the name of the learner's setting."""

    monotone: Mapping[str, str] | None = option(None, 'For the scorecard, "up" or "down" for each named column.')
    codes: Mapping[str, Sequence[float]] | None = option(
        None, "For the scorecard, each named column's numbers that are no amounts."
    )
    force: Columns = option((), "Columns that the scorecard must hold.")
    products: bool = option(True, "Let the scorecard hold grids of two columns.")
    points: bool | Literal["bedside"] = option(
        False, 'Give the scorecard bands only, to add up by hand. With "bedside", each column starts from 0.'
    )
    base_score: float | None = option(None, "The scorecard's points at the base odds, such as 600.")
    base_odds: float | None = option(None, "The odds of the favourable class at the base score, such as 50.")
    points_to_double: float | None = option(None, "The scorecard's points that double the odds, such as 20.")

    @property
    def demands(self) -> dict[str, Any]:
        """Those that ask for something. An empty list asks for nothing, but a base score of 0 does."""
        changed = {name: value for name, value in vars(self).items() if value is not getattr(CardOptions, name)}
        return {
            name: value
            for name, value in changed.items()
            if value is not None and not (isinstance(value, Sized) and len(value) == 0)
        }


@dataclass(frozen=True)
class FairnessOptions:
    protected: Columns = option(
        (), "Groups to audit and keep out of the model: a column, 'Age>=40' or 'race=black|hispanic'."
    )
    favourable: Any = option(None, "The outcome that people want. It scores high on the scorecard, and is audited.")
    reference: str | Sequence[str] = option((), "The groups to compare with. By default, that of the highest rate.")
    use_protected: bool = option(False, "Let the model read protected columns.")


@dataclass(frozen=True)
class RunOptions:
    seed: int = option(0, "Fixes the folds and all that is drawn at random.")
    n_jobs: int | None = option(-1, "Cores to use; -1 for all.")
    progress: bool | None = option(None, "Whether to show a bar. By default, in terminals and notebooks.")

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0)
        require_jobs(self.n_jobs)


@dataclass(frozen=True)
class Call:
    """As the user wrote it, for a model's record."""

    function: Callable[..., Any]
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Options:
    """All groups. One that a job does not take keeps its defaults."""

    table: TableOptions = TableOptions()
    inputs: InputOptions = InputOptions()
    folds: FoldOptions = FoldOptions()
    search: SearchOptions = SearchOptions()
    decision: DecisionOptions = DecisionOptions()
    card: CardOptions = CardOptions()
    fairness: FairnessOptions = FairnessOptions()
    run: RunOptions = RunOptions()
    call: Call | None = None


_PLACES: dict[Any, str] = {each.type: each.name for each in fields(Options) if each.name != "call"}
ALL_GROUPS = tuple(_PLACES)


def takes[Result](*groups: type) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Users give these groups' fields as keywords, and the function receives them as its parameter `options`."""
    shared = [each for group in groups for each in fields(group)]
    keywords = [
        Parameter(each.name, Parameter.KEYWORD_ONLY, default=each.default, annotation=each.type) for each in shared
    ]
    meanings = "\n".join(f"{each.name}: {each.metadata['meaning']}" for each in shared)

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        own = [each for each in signature(function).parameters.values() if each.name != "options"]
        public = signature(function).replace(parameters=sorted([*own, *keywords], key=lambda each: each.kind))

        @wraps(function)
        def with_options(*positional: Any, **named: Any) -> Result:
            bound = public.bind(*positional, **named)
            by_position = dict(zip(public.parameters, bound.args, strict=False))
            arguments = by_position | bound.kwargs
            call = Call(with_options, dict(arguments))
            made = {_PLACES[group]: _made(group, arguments) for group in groups}
            return function(**arguments, options=Options(**made, call=call))

        with_options.__signature__ = public  # type: ignore[attr-defined]
        with_options.__doc__ = _with_meanings(function.__doc__ or "", meanings)
        return with_options

    return decorate


def _made(group: type, arguments: dict[str, Any]) -> Any:
    """From its own arguments, which are taken out."""
    return group(**{each.name: arguments.pop(each.name) for each in fields(group) if each.name in arguments})


def _with_meanings(docstring: str, meanings: str) -> str:
    """After the function's own arguments, and before its examples."""
    text, prompt, examples = cleandoc(docstring).partition("\n\n>>>")
    return f"{text}\n{meanings}{prompt}{examples}"
