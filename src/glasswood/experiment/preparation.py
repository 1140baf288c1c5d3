"""From a user's table and options to training rows, with a finding for every step that changes the table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, require_choice
from glasswood.common.options import Options
from glasswood.data.columns import is_identifier, whole_where_possible
from glasswood.data.dataset import Dataset, build_dataset, group_codes
from glasswood.data.derived import derived_column
from glasswood.data.encoding import encode_numbers
from glasswood.data.formula import Formula, parse_formula
from glasswood.data.frames import require_columns
from glasswood.data.inference import Kinds
from glasswood.data.intake import Intake
from glasswood.data.panel import Panel
from glasswood.data.schema import Kind
from glasswood.data.targets import blank_cells, infer_task
from glasswood.errors import GlasswoodError
from glasswood.experiment.horizon import make_panel
from glasswood.fairness.groups import protected_columns
from glasswood.learners.table import TASKS
from glasswood.models.phrases import counted, named, printable, rounded

LEAST_GROUPS = 5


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
    time: str | None
    findings: list[Finding]
    whole: pd.DataFrame
    """The same rows, with every column."""
    protected: tuple[str, ...] = ()
    panel: Panel | None = None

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
    """Those that are no inputs unless a formula names them: the banned, the time, the group and the weights."""


def prepare(intake: Intake, wanted: str, options: Options) -> Prepared:
    """`wanted` is the target's column, or a formula."""
    frame = intake.frame
    findings = [Finding("reading", printable(note)) for note in intake.notes]
    kinds = dict(options.table.kinds or {})
    sentiment = as_list(options.inputs.sentiment)
    roles = _roles(intake, wanted, options)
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

    weights = None
    if options.inputs.weights is not None:
        frame, weights = _weighted(intake, frame, roles.target, options.inputs.weights, findings)
    frame = _with_target(frame, roles.target, findings)
    outcome = formula.outcome(frame) if formula and not panel else frame[roles.target]
    task = _task(outcome, task, stated, findings)
    others = frame.drop(columns=[roles.target, *roles.set_aside])
    inputs = others
    if formula:
        kinds = {**formula.kinds, **kinds}
        inputs = frame[list(dict.fromkeys([*_formula_columns(formula, sentiment, roles), *past]))]
    own_kinds = {name: kind for name, kind in kinds.items() if name in inputs}
    if stated is not None and outcome.name not in inputs:
        own_kinds[str(outcome.name)] = stated
    data = build_dataset(
        inputs,
        outcome,
        task,
        weights=weights,
        groups=None if roles.group is None else frame[roles.group],
        times=_times(frame, panel, options.table.time),
        kinds=own_kinds,
        counters=True,
        sentiment=sentiment,
    )
    findings += _column_findings(data)
    if note := data.target.order_note:
        findings.append(Finding("target", note, (roles.target,)))

    group = roles.group
    if options.table.group is None and (group := _repeated_identifier(data, others, kinds)):
        data = replace(data, groups=group_codes(frame[group]))
        findings.append(_grouping_finding(group))
    if roles.protected and not options.fairness.use_protected:
        text = f"Left out as protected: {named(roles.protected)}."
        findings.append(Finding("protected", text, tuple(roles.protected)))
    given = inputs[[each.name for each in data.schema.given if each.kind != "identifier"]]
    if formula:
        data = _with_added_terms(formula.applied(data), sentiment, list(past))
    if panel:
        hidden = {data.schema.positions[panel.outcome]} if panel.outcome in roles.banned else set()
        data = replace(data, horizon=panel.horizon, hidden=data.hidden | hidden)
    return Prepared(data, given, task, group, options.table.time, findings, frame, tuple(roles.protected), panel)


def _roles(intake: Intake, wanted: str, options: Options) -> _Roles:
    frame = intake.frame
    group = options.table.group if isinstance(options.table.group, str) else None
    stated = {
        "the time": options.table.time,
        "the group": group,
        "the weights": weights_column(intake, options.inputs.weights),
    }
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
    return _Roles(target, formula, group, protected, banned, list(dict.fromkeys([*banned, *by_role.values()])))


def _times(frame: pd.DataFrame, panel: Panel | None, time: str | None) -> Any:
    if panel:
        return panel.periods(frame)
    return None if time is None else frame[time]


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


def _grouping_finding(name: str) -> Finding:
    text = (
        f"{printable(name)} repeats, so rows that share it stay in one fold. Otherwise a model is rewarded "
        "for recognising rows that it has met. To undo this: --no-group (Python: group=False)."
    )
    return Finding("grouping", text, (name,))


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


def weights_column(intake: Intake, weights: Any) -> str | None:
    """Weights given as `table["w"]` are that column as much as "w" is, and no more an input."""
    if isinstance(weights, str):
        return weights
    frame = intake.frame
    name = getattr(weights, "name", None)
    if not isinstance(name, str) or name not in frame or len(weights) != len(frame):
        return None
    given = encode_numbers(intake.beside(weights, "weights"))
    is_same = frame[name].dtype.kind in "fiub" and np.array_equal(given, encode_numbers(frame[name]), equal_nan=True)
    return name if is_same else None


def _weighted(
    intake: Intake, frame: pd.DataFrame, target: str, given: Any, findings: list[Finding]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows whose weight is not zero, and the weights of those of them that have a target."""
    values = frame[given] if isinstance(given, str) else intake.beside(given, "weights")
    weights = encode_numbers(values)
    has_target = ~blank_cells(frame[target])
    name = str(values.name)
    if (wrong := has_target & ~(weights >= 0)).any():
        row = int(wrong.argmax())
        held = "blank" if np.isnan(weights[row]) else rounded(weights[row])
        raise GlasswoodError(f"The weight {name!r} is {held} in row {row + 1}. Weights are numbers of zero or more.")
    absent = has_target & (weights == 0)
    weights = weights[has_target & ~absent]
    if not len(weights):
        if absent.any():
            raise GlasswoodError(f"The weight {name!r} is zero in every row. Give some rows a positive weight.")
        return frame, weights
    if absent.any():
        findings.append(Finding("rows", f"Left out {counted(absent.sum(), 'row')} of weight 0."))
    if (weights % 1).any():
        # These are no counts, and taken as copies, a survey's weights would make every chance pattern look certain.
        weights = weights / weights.mean()
        meaning = "Only their ratios matter."
    else:
        meaning = (
            f"Whole numbers count as copies of a row, {counted(weights.sum(), 'case')} in all; "
            "if they are sampling weights, divide them by their mean."
        )
    by = f" by {printable(given)}" if isinstance(given, str) else ""
    findings.append(Finding("weights", f"Fits and scores are weighted{by}. {meaning}"))
    return frame[~absent], weights


def _with_target(frame: pd.DataFrame, target: str, findings: list[Finding]) -> pd.DataFrame:
    blank = blank_cells(frame[target])
    if blank.all():
        raise GlasswoodError(f"No row has a value for the target {target!r}. Check the file and the column's name.")
    if not blank.any():
        return frame
    findings.append(Finding("rows", f"Left out {counted(blank.sum(), 'row')} with no {printable(target)}.", (target,)))
    return frame[~blank].assign(**{target: whole_where_possible(frame[target][~blank].infer_objects())})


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
        elif index not in varying:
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


def _repeated_identifier(data: Dataset, inputs: pd.DataFrame, stated: Kinds) -> str | None:
    """Of the identifiers that repeat, the one with the fewest values: larger groups usually hold the smaller.

    Those that a formula omits count too.
    """
    kinds = {column.name: column.kind for column in data.schema.columns}
    identifiers = [
        name
        for name in inputs
        if (kinds[name] == "identifier" if name in kinds else is_identifier(inputs, name, stated))
    ]
    counts = {name: inputs[name].nunique() for name in identifiers}
    repeated = [name for name in identifiers if LEAST_GROUPS <= counts[name] < inputs[name].count()]
    return min(repeated, key=counts.__getitem__, default=None)
