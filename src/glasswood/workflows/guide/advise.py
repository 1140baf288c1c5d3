"""Which methods suit a table and an aim, judged from its shape. Nothing is fitted."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import numpy as np

from glasswood.common.arguments import require_choice
from glasswood.common.options import Options, TableOptions
from glasswood.data.dataset import Dataset
from glasswood.data.files.dispatch import read
from glasswood.data.frames import require_columns
from glasswood.data.inference import Kinds, infer
from glasswood.data.intake import take_in
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.experiment.preparation import Prepared, prepare
from glasswood.learners.table import LEARNERS, learner
from glasswood.models.phrases import counted, label, named, printable
from glasswood.workflows.guide.structure import structure_methods
from glasswood.workflows.guide.suggestions import Method, Plan, Suggestions

AIMS = ("predict", "group", "reduce")
ROWS_A_COLUMN = 10
ENOUGH_ROWS = 500
MANY_ROWS = 5_000
FEW_CASES = 20
MOST_LIKELY_CLASSES = 10


def advise(
    table: Any,
    target: str | None = None,
    aim: str | None = None,
    *,
    task: str | None = None,
    kinds: Kinds | None = None,
    **reading: Any,
) -> Suggestions:
    """Which methods suit the table, why, and how to run each.

    Args:
        table: A frame, for which the commands are Python; or a file's path, for which they are shell commands.
        target: The column to predict. For another aim, it is left out.
        aim: "predict", "group" or "reduce". By default, predict if there is a target, and otherwise the other two.
        task, kinds: As for `compare`.
        reading: For a path, the options of `read`.
    """
    if aim is not None:
        require_choice("aim", aim, AIMS)
    path = fspath(table) if isinstance(table, str | PathLike) else None
    if reading and path is None:
        raise GlasswoodError(f"advise has no option {next(iter(reading))!r} for a table that is already read.")
    source = _Source(path, {name: value for name, value in reading.items() if value not in (None, {})}, kinds or {})
    intake = take_in(table if path is None else read(path, **source.read_options), kinds)
    frame = intake.frame
    if target is not None and aim in (None, "predict"):
        prepared = prepare(intake, target, Options(table=TableOptions(task=task, kinds=kinds)))
        notes = [finding.text for finding in prepared.findings] + list(_cautions(prepared))
        plan = _prediction(prepared, source, task)
        return Suggestions(len(prepared.data), _kind_counts(prepared.data.schema.columns), [plan], notes)

    if frame.empty:
        raise GlasswoodError("The table has no rows or no columns, so there is nothing to advise on.")
    notes = [printable(note) for note in intake.notes]
    require_columns(frame, [] if target is None else [target], "the target")
    columns = [column for column in infer(frame, kinds, counters=True)[0] if column.name != target]
    if aim is None or aim == "predict":
        ask = f"To predict, name the column with --target (Python: target=){_likely_targets(columns)}."
        if aim:
            raise GlasswoodError(ask)
        notes.append(ask)
    shell = None if path is None else source.command
    plans = [structure_methods(frame, columns, each, source.opening, shell) for each in ([aim] if aim else AIMS[1:])]
    return Suggestions(len(frame), _kind_counts(columns), plans, notes)


@dataclass(frozen=True)
class _Source:
    """How the user gave the table, which every command must repeat."""

    path: str | None
    reading: Mapping[str, Any]
    kinds: Kinds

    @property
    def read_options(self) -> dict[str, Any]:
        kinds = {name: kind if isinstance(kind, str) else "ordered" for name, kind in self.kinds.items()}
        return {**self.reading, **({"kinds": kinds} if kinds else {})}

    @property
    def opening(self) -> list[str]:
        """Python that puts the file in `table`."""
        if self.path is None:
            return []
        return ["import glasswood as gw", f"table = {_call('gw.read', [repr(self.path)], self.read_options)}"]

    def command(self, verb: str, python_arguments: list[str], shell_options: dict[str, Any], **options: Any) -> str:
        options = {name: value for name, value in options.items() if value is not None}
        if self.path is None:
            return _call(f"gw.{verb}", python_arguments, options | ({"kinds": dict(self.kinds)} if self.kinds else {}))
        path = f"./{self.path}" if self.path.startswith("-") else self.path
        flags = _flags({**shell_options, **options, "kind": self.kinds, **self.reading})
        return shlex.join(["glasswood", verb, path, *flags])


def _call(function: str, arguments: list[str], options: Mapping[str, Any]) -> str:
    return f"{function}({', '.join([*arguments, *(f'{name}={value!r}' for name, value in options.items())])})"


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if name == "day_first":
            yield flag if value else "--month-first"
        elif isinstance(value, Mapping):
            for key, each in value.items():
                text = "<".join(map(str, each)) if isinstance(each, list | tuple) else "blank" if each is None else each
                yield from (flag, f"{key}={text}")
        else:
            yield from (flag, "tab" if value == "\t" else str(value))


def _kind_counts(columns: Any) -> dict[str, int]:
    return dict(Counter(column.kind for column in columns).most_common())


def _likely_targets(columns: list[Column]) -> str:
    """Outcomes tend to come last, and to have few values."""
    usable = [column for column in reversed(columns) if column.is_usable and column.kind != "date"]
    likely = usable[:1] + [column for column in usable[1:] if 2 <= len(column.levels) <= MOST_LIKELY_CLASSES]
    return f", such as {', '.join(repr(column.name) for column in likely[:3])}" if likely else ""


def _prediction(prepared: Prepared, source: _Source, task: str | None) -> Plan:
    data = prepared.data
    target = prepared.data.target.name
    if not data.has_inputs:
        raise GlasswoodError(f"No column is left from which to predict {target!r}. State a column's kind with --kind.")
    if data.y.min() == data.y.max():
        raise GlasswoodError(f"The target {target!r} is the same in every row. Check that it is the right column.")
    formula = f"{target if target.isidentifier() else f'`{target}`'} ~ ."
    reasons: dict[str, list[str]] = {}
    for keys, reason in _fits(data):
        for key in keys:
            reasons.setdefault(key, []).append(reason)
    data = data.with_words()
    suited: list[Method] = []
    others: list[Method] = []
    unsuited = []
    for key in dict.fromkeys([*reasons, *LEARNERS]):
        entry = LEARNERS[key]
        if key == "baseline" or not entry.class_name(prepared.task):
            continue
        title = f"{entry.title}, {'readable' if entry.readable else 'black box'}"
        estimator = learner(key, prepared.task)
        if objection := estimator.objection(data):
            unsuited.append(Method(key, title, _sentence(objection)))
            continue
        remarks = [f"it {remark}"] if (remark := estimator.remark(data)) else []
        command = source.command("train", [repr(formula), "table"], {"formula": formula}, method=key, task=task)
        why = " ".join(map(_sentence, reasons.get(key, []) + remarks))
        (suited if key in reasons else others).append(Method(key, title, why, command))
    extra = [each.key for each in suited if not LEARNERS[each.key].is_default]
    defaults = [each.key for each in suited + others if LEARNERS[each.key].is_default]
    compared = defaults + extra if extra else None
    comparison = source.command(
        "compare",
        ["table", repr(target)],
        {"target": target},
        learners=",".join(compared) if compared and source.path else compared,
        task=task,
    )
    outcome = "a number" if data.target.is_numeric else f"one of {len(data.target.classes):,} classes"
    lead = "The shape only narrows the field. This measures the learners on held-out rows and recommends one:"
    return Plan("predict", f"To predict {printable(target)}, {outcome}", lead, [comparison], suited, others, unsuited)


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _fits(data: Dataset) -> Iterator[tuple[tuple[str, ...], str]]:
    """Rules of thumb: the learners that a trait of the table favours, and why."""
    columns = [data.schema.columns[index] for index in data.usable]
    n_rows = len(data)
    n_levelled = sum(column.has_levels for column in columns)
    if data.open_texts:
        texts = named([data.schema.columns[index].name for index in data.open_texts])
        yield (
            ("linear", "naive_bayes"),
            f"each word of the free text ({texts}) is a weak clue, and this adds up many of them",
        )
    yield ("scorecard",), "it follows curves and thresholds, yet fits on a page that you can defend line by line"
    if n_rows < ROWS_A_COLUMN * len(columns):
        shape = f"with {counted(n_rows, 'row')} for {counted(len(columns), 'column')}, some will fit by chance"
        yield ("linear",), f"{shape}; its penalty holds their weights down"
        yield ("simple_logistic",), f"{shape}; it keeps only the few that pay their way"
    elif n_rows < ENOUGH_ROWS:
        yield ("linear", "naive_bayes"), f"{counted(n_rows, 'row')} can settle the few figures that it has to estimate"
    elif not data.open_texts:
        yield ("linear",), "it gives one weight for each number or level, and is hard to beat where effects are steady"
    if n_rows >= max(ENOUGH_ROWS, ROWS_A_COLUMN * len(columns)) and columns:
        enough = f"{n_rows:,} rows are enough to split into groups"
        if 2 * n_levelled >= len(columns):
            share = f"{n_levelled:,} of {counted(len(columns), 'column')} hold categories"
            yield ("cart",), f"{enough}, and {share}, whose levels it merges into plain rules"
        else:
            yield ("m5", "cart" if data.target.is_numeric else "lmt"), f"{enough} and give each a model of its own"
    if (
        columns
        and not n_levelled
        and not data.open_texts
        and n_rows < MANY_ROWS
        and not np.isnan(data.matrix[data.usable]).any()
    ):
        yield ("svm",), "every column is a number and none has blanks, so distances between rows mean something"
    ceiling = "so it shows what a readable model gives up"
    if n_rows >= MANY_ROWS:
        yield ("boosting",), f"on {n_rows:,} rows it is often the most accurate, {ceiling}"
    else:
        yield ("forest",), f"it finds interactions with no tuning, {ceiling}"


def _cautions(prepared: Prepared) -> Iterator[str]:
    data = prepared.data
    if not data.target.is_numeric and (fewest := data.class_weights.min()) < FEW_CASES:
        rarest = label(data.target.classes[data.class_weights.argmin()])
        yield f"The class {rarest} has only {counted(fewest, 'row')}, so no method will learn it well."
