"""From a user's table and options to training rows, with a finding for every step that changes the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, require_choice
from glasswood.common.options import Options
from glasswood.data.columns import is_identifier, whole_where_possible
from glasswood.data.dataset import Dataset, build_dataset
from glasswood.data.derived import derived_column
from glasswood.data.formula import Formula, parse_formula
from glasswood.data.frames import require_columns
from glasswood.data.intake import Intake
from glasswood.data.panel import Panel
from glasswood.data.schema import Derived, Kind
from glasswood.data.serials import numbers_the_rows
from glasswood.data.targets import blank_cells, infer_task
from glasswood.errors import GlasswoodError
from glasswood.experiment.grouping import Grouping, find_grouping
from glasswood.experiment.horizon import make_panel
from glasswood.experiment.later_rows import find_clock
from glasswood.experiment.weighting import column_of, weighting
from glasswood.fairness.groups import protected_columns
from glasswood.learners.table import TASKS
from glasswood.models.phrases import counted, named, printable


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    columns: tuple[str, ...] = ()
    is_warning: bool = False
    """Whether it belongs beside the recommendation."""


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    frame: pd.DataFrame
    """The same rows as the user gave them, without the columns that were left out."""
    task: str
    group: str | None
    """The column that groups the rows, as stated or found. Units that no column names are in `data.groups` alone."""
    time: str | None
    findings: list[Finding]
    whole: pd.DataFrame
    """The same rows, with every column."""
    protected: tuple[str, ...] = ()
    panel: Panel | None = None
    grouping: Grouping | None = None
    is_time_found: bool = False
    outcome: Derived | None = None
    """How a formula computes the target from a column."""
    codes: dict[str, float | None] = field(default_factory=dict)
    """Those that were found to stand for no outcome, as `as_number` would state them."""

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.data.schema.given}


@dataclass(frozen=True)
class _Roles:
    """What each of the named columns is for."""

    target: str
    formula: Formula | None
    group: str | None
    protected: list[str]
    banned: list[str]
    """Those that no model may read."""
    set_aside: list[str]
    """Those that are no inputs unless a formula names them: the banned, the time, the group, weights and counts."""
    numbers: list[str]
    """Those that hold weights or counts, and so say nothing of the case."""

    @property
    def asked_for(self) -> Sequence[str]:
        return list(self.formula.named) if self.formula else ()


@dataclass(frozen=True)
class _Rows:
    """The rows to learn from, before they are encoded."""

    frame: pd.DataFrame
    outcome: pd.Series
    task: str
    weights: np.ndarray | None
    kinds: dict[str, Any]
    """As stated, by the options or the formula."""
    stated_for_target: Any
    panel: Panel | None
    past: list[str]
    """The columns of a panel that look back."""
    row_labels: list[str]
    """The columns that number the rows of the user's table."""


def prepare(intake: Intake, wanted: str, options: Options, like: Prepared | None = None) -> Prepared:
    """`wanted` is the target's column, or a formula. `like` is the same rows with other inputs, to be split alike."""
    findings = [Finding("reading", printable(note)) for note in intake.notes]
    roles = _roles(intake, wanted, options)
    outcomes = intake.outcomes(intake.frame[roles.target], options.table.kinds)
    findings += [Finding("target", printable(note), (roles.target,)) for note in outcomes.notes]
    intake = replace(intake, frame=intake.frame.assign(**{roles.target: outcomes.values.array}))
    rows, roles = _rows(intake, roles, options, findings)
    frame = rows.frame
    time = options.table.time if isinstance(options.table.time, str) else None
    data, given = _encoded(rows, roles, rows.row_labels, options)
    traits = frame.drop(columns=[roles.target, *roles.numbers, *rows.row_labels])

    claimed = {*roles.asked_for, *(name for name, kind in rows.kinds.items() if kind != "identifier")}
    wanted_as_inputs = claimed.intersection(given)

    grouping = like.grouping if like else None
    if not like and not rows.panel and options.table.group is not False:
        grouping = find_grouping(traits, data, roles.group, rows.kinds, wanted_as_inputs)
    if grouping:
        data = replace(data, groups=grouping.codes)
        findings += [Finding("grouping", text, grouping.labels) for text in grouping.notes]
    if like:
        time = like.time
        data = replace(data, times=like.data.times)
    elif options.table.time is None and (clock := find_clock(traits, data, rows.kinds)):
        time = clock.name
        data = replace(data, times=clock.times)
        findings.append(Finding("time", clock.text, (time,)))

    # What was found takes the place that it would have had if it had been stated.
    labels = [name for name in grouping.labels if name not in wanted_as_inputs] if grouping else []
    if any(name in given for name in (*labels, time)):
        if time and time in frame:
            roles = replace(roles, set_aside=list(dict.fromkeys([*roles.set_aside, time])))
        without, given = _encoded(rows, roles, [*rows.row_labels, *labels], options)
        data = replace(without, groups=data.groups, times=data.times)

    data = replace(data, is_sampled=options.inputs.weights is not None)
    findings += _column_findings(data)
    if note := data.target.order_note:
        findings.append(Finding("target", note, (roles.target,)))
    if roles.protected and not options.fairness.use_protected:
        text = f"Left out as protected: {named(roles.protected)}."
        findings.append(Finding("protected", text, tuple(roles.protected)))
    return Prepared(
        data,
        given,
        rows.task,
        grouping.column if grouping else roles.group,
        time,
        findings,
        frame,
        tuple(roles.protected),
        rows.panel,
        grouping,
        is_time_found=time is not None and options.table.time is None,
        codes=outcomes.codes,
        outcome=roles.formula.transform if roles.formula else None,
    )


def _rows(intake: Intake, roles: _Roles, options: Options, findings: list[Finding]) -> tuple[_Rows, _Roles]:
    """Also the roles, which a panel changes."""
    frame = intake.frame
    kinds = dict(options.table.kinds or {})
    formula = roles.formula
    stated = kinds.get(roles.target)
    task = options.table.task

    panel = None
    past: dict[str, Any] = {}
    if options.inputs.horizon is not None:
        _require_plain_panel(frame, roles, as_list(options.inputs.lag))
        task = _task(frame[roles.target].dropna(), task, stated, findings)
        panel, past = make_panel(frame, roles.target, task, roles.group, options)
        frame = panel.with_history(frame).assign(**{panel.target_name: panel.outcomes(frame).array})
        kinds |= past
        # Today's outcome becomes an input, and the later one the target.
        set_aside = [name for name in roles.set_aside if name != roles.target]
        roles = replace(roles, target=panel.target_name, set_aside=set_aside)
        findings.append(_horizon_finding(panel))
    elif as_list(options.inputs.lag) or options.inputs.lags != 1:
        raise GlasswoodError("Lags are for a panel. Say how many periods to look ahead: --horizon (Python: horizon=).")
    if formula:
        kinds = {**formula.kinds, **kinds}

    row_labels = _row_labels(frame, roles, kinds, is_counted=options.inputs.counts is not None)
    frame, weights = _cases(intake, frame, roles.target, options, findings)
    outcome = formula.outcome(frame) if formula and not panel else frame[roles.target]
    task = _task(outcome, task, stated, findings)
    return _Rows(frame, outcome, task, weights, kinds, stated, panel, list(past), row_labels), roles


def _encoded(rows: _Rows, roles: _Roles, identifiers: list[str], options: Options) -> tuple[Dataset, pd.DataFrame]:
    """Also the inputs as the user gave them."""
    frame = rows.frame
    formula = roles.formula
    panel = rows.panel
    sentiment = as_list(options.inputs.sentiment)
    if formula:
        inputs = frame[list(dict.fromkeys([*_formula_columns(formula, sentiment, roles), *rows.past]))]
    else:
        inputs = frame.drop(columns=[roles.target, *roles.set_aside])
    kinds = dict.fromkeys(identifiers, "identifier") | rows.kinds
    own_kinds = {name: kind for name, kind in kinds.items() if name in inputs}
    if rows.stated_for_target is not None and rows.outcome.name not in inputs:
        own_kinds[str(rows.outcome.name)] = rows.stated_for_target
    data = build_dataset(
        inputs,
        rows.outcome,
        rows.task,
        weights=rows.weights,
        groups=None if roles.group is None else frame[roles.group],
        times=_times(frame, panel, options.table.time),
        kinds=own_kinds,
        counters=True,
        sentiment=sentiment,
    )
    given = inputs[[each.name for each in data.schema.given if each.kind != "identifier"]]
    if formula:
        data = _with_added_terms(formula.applied(data), sentiment, rows.past)
    if panel:
        hidden = {data.schema.positions[panel.outcome]} if panel.outcome in roles.banned else set()
        data = replace(data, horizon=panel.horizon, hidden=data.hidden | hidden)
    return data, given


def _row_labels(frame: pd.DataFrame, roles: _Roles, kinds: dict[str, Any], *, is_counted: bool) -> list[str]:
    """Found before counts are written out, after which a row's own label would look like a unit's."""
    claimed = {roles.target, roles.group, *roles.numbers, *roles.asked_for}
    return [
        name
        for name in frame
        if name not in claimed
        and (
            (name not in kinds and numbers_the_rows(frame[name]))
            or (is_counted and is_identifier(frame, name, kinds) and frame[name].is_unique)
        )
    ]


def _roles(intake: Intake, wanted: str, options: Options) -> _Roles:
    frame = intake.frame
    group = options.table.group if isinstance(options.table.group, str) else None
    time = options.table.time if isinstance(options.table.time, str) else None
    weights = column_of(intake, options.inputs.weights, "weights")
    counts = column_of(intake, options.inputs.counts, "counts")
    if weights is not None and weights == counts:
        raise GlasswoodError(f"{weights!r} cannot hold both sampling weights and counts of cases. Say which it holds.")
    stated = {"the time": time, "the group": group, "the weights": weights, "the counts": counts}
    by_role = {role: name for role, name in stated.items() if name is not None}
    for role, name in by_role.items():
        require_columns(frame, [name], role)
    banned = as_list(options.table.exclude)
    require_columns(frame, banned, "to leave out")
    require_columns(frame, list(options.table.kinds or {}), "given a kind")
    protected = protected_columns(frame, as_list(options.fairness.protected))
    if not options.fairness.use_protected:
        banned += protected
    _require_scorable(frame, as_list(options.inputs.sentiment), banned)

    formula = parse_formula(wanted, frame) if "~" in wanted and wanted not in frame else None
    target = formula.target if formula else wanted
    require_columns(frame, [target], "the target")
    for role, name in [*by_role.items(), *(("protected", name) for name in protected)]:
        if name == target:
            raise GlasswoodError(f"{target!r} is the target, so it cannot also be {role}.")
    set_aside = list(dict.fromkeys([*banned, *by_role.values()]))
    numbers = [name for name in (weights, counts) if name is not None]
    return _Roles(target, formula, group, protected, banned, set_aside, numbers)


def _times(frame: pd.DataFrame, panel: Panel | None, time: str | bool | None) -> Any:
    if panel:
        return panel.periods(frame)
    return frame[time] if isinstance(time, str) else None


def _require_scorable(frame: pd.DataFrame, sentiment: list[str], banned: list[str]) -> None:
    require_columns(frame, sentiment, "to score for sentiment")
    for name in sentiment:
        if name in banned:
            raise GlasswoodError(
                f"{name!r} is to be left out, so it cannot be scored for sentiment. For the score without the words, "
                f"write sentiment({name}) in a formula."
            )


def _require_plain_panel(frame: pd.DataFrame, roles: _Roles, lag: list[str]) -> None:
    target = roles.target
    if roles.formula and roles.formula.outcome(frame.dropna(subset=target)).name != target:
        raise GlasswoodError(f"--horizon takes a plain target. Add the transformed {target!r} as a column.")
    for name in lag:
        if name in roles.banned:
            raise GlasswoodError(f"{name!r} is to be left out, so it cannot be lagged. Drop it from one or the other.")


def _horizon_finding(panel: Panel) -> Finding:
    past = f" and from the past of {named([column.name for column in panel.lagged])}" if panel.lagged else ""
    text = (
        f"Each row predicts its {printable(panel.group)}'s {printable(panel.target_name)}, from its own columns{past}. "
        "A fold trains only on outcomes that were known when its test began."
    )
    return Finding("horizon", text)


def _formula_columns(formula: Formula, sentiment: list[str], roles: _Roles) -> list[str]:
    """The dot stands for no column that is set aside, but the time, say, may be asked for by name."""
    for name in roles.banned:
        if name in formula.named and name in formula.columns:
            raise GlasswoodError(f"The formula uses {name!r}, which is to be left out. Drop it from one or the other.")
    wanted = [name for name in dict.fromkeys([*formula.columns, *sentiment]) if name != formula.target]
    return [name for name in wanted if name in formula.named or name not in roles.set_aside]


def _with_added_terms(data: Dataset, sentiment: list[str], names: list[str]) -> Dataset:
    """Scores and lags that were asked for beside the formula join its terms."""
    scores = {derived_column(name, "sentiment").derived for name in sentiment}
    hidden = {index: data.schema.columns[index] for index in sorted(data.hidden)}
    added = [index for index, column in hidden.items() if column.derived in scores or column.name in names]
    return replace(data, hidden=data.hidden - set(added), terms=(*(data.terms or ()), *((index,) for index in added)))


def _cases(
    intake: Intake, frame: pd.DataFrame, target: str, options: Options, findings: list[Finding]
) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The rows that have a target, with counts written out, and their weights."""
    blank = blank_cells(frame[target])
    if blank.all():
        raise GlasswoodError(f"No row has a value for the target {target!r}. Check the file and the column's name.")
    weights = None
    if options.inputs.weights is not None or options.inputs.counts is not None:
        found = weighting(intake, frame, ~blank, options.inputs)
        findings += [Finding("weights", note) for note in found.notes]
        frame = frame.iloc[found.rows]
        weights = found.weights
    elif blank.any():
        frame = frame[~blank]
    if blank.any():
        text = f"Left out {counted(blank.sum(), 'row')} with no {printable(target)}."
        findings.append(Finding("rows", text, (target,)))
        frame = frame.assign(**{target: whole_where_possible(frame[target].infer_objects()).array})
    return frame, weights


def _task(outcome: pd.Series, task: str | None, kind: Any, findings: list[Finding]) -> str:
    if task is not None:
        require_choice("task", task, TASKS)
    if task is None and kind is not None:
        task = "regression" if kind == "number" else "classification"
    if task is None and outcome.dtype.kind == "M":
        raise GlasswoodError(f"The target {outcome.name!r} holds dates. Predict a number, such as the days until then.")
    if task is None:
        task = infer_task(outcome)
        if task == "classification" and outcome.dtype.kind in "fiu" and outcome.nunique() > 2:
            text = (
                f"{printable(outcome.name)} has only {outcome.nunique()} values, so they are treated as classes. "
                'To predict it as a number: --task regression (Python: task="regression").'
            )
            findings.append(Finding("target", text, (outcome.name,)))
    if task == "classification" and outcome.nunique() > max(20, 0.9 * len(outcome)):
        raise GlasswoodError(
            f"Nearly every row has its own value of {outcome.name!r}, such as {str(outcome.iloc[0])!r}, so there are "
            "no classes to learn. Check that it is the right column."
        )
    return task


def _column_findings(data: Dataset) -> list[Finding]:
    varying = set(data.usable.tolist())
    texts = data.open_texts
    by_reason: dict[str, list[str]] = {"identifier": [], "text": [], "wordless": [], "constant": []}
    for index, column in enumerate(data.schema.columns):
        if index in texts or column.kind == "identifier":
            by_reason[column.kind].append(column.name)
        elif index not in varying and index not in data.hidden:
            by_reason["constant" if column.is_usable else "wordless"].append(column.name)
    remedy = "To use such a column, state its kind: --kind NAME=number or NAME=category (Python: kinds=)."
    reasons = {
        "identifier": f"Left out as identifying rows rather than describing them: {{}}. {remedy}",
        "text": "Read as words and pairs of words, which each fit chooses from its own rows: {}.",
        "wordless": "Left out as text without words: {}.",
        "constant": "Left out as the same in every row: {}.",
    }
    return [
        Finding(reason, reasons[reason].format(named(names)), tuple(names))
        for reason, names in by_reason.items()
        if names
    ]
