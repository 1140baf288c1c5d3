"""From a user's table and options to training rows, with a finding for every step that changes the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, require_choice
from glasswood.data.columns import is_identifier, tidied_table, whole_where_possible
from glasswood.data.dataset import Dataset, build_dataset
from glasswood.data.derived import derived_column
from glasswood.data.encoding import encode_numbers
from glasswood.data.formula import Formula, parse_formula
from glasswood.data.frames import require_columns, without_notes
from glasswood.data.inference import Kinds
from glasswood.data.panel import Panel
from glasswood.data.schema import Kind
from glasswood.data.targets import as_series, blank_cells, infer_task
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


def prepare(
    table: Any,
    target: str,
    *,
    task: str | None = None,
    kinds: Kinds | None = None,
    exclude: str | Sequence[str] = (),
    sentiment: str | Sequence[str] = (),
    weights: Any = None,
    group: str | bool | None = None,
    time: str | None = None,
    horizon: int | None = None,
    lag: str | Sequence[str] = (),
    lags: int = 1,
    protected: str | Sequence[str] = (),
    use_protected: bool = False,
) -> Prepared:
    """`target` is a column or a formula.

    `group` names a column; None lets a repeated identifier group the rows, and False forbids that.
    """
    frame, notes = tidied_table(table, kinds)
    findings = [Finding("reading", printable(note)) for note in notes]
    frame = without_notes(frame)
    group_name, kinds = group if isinstance(group, str) else None, dict(kinds or {})
    sentiment, lag = as_list(sentiment), as_list(lag)
    roles = {"the time": time, "the group": group_name, "the weights": weights_column(frame, weights)}
    for role, name in roles.items():
        require_columns(frame, [] if name is None else [name], role)
    require_columns(frame, as_list(exclude), "to leave out")
    require_columns(frame, list(kinds), "given a kind")
    shielded = protected_columns(frame, as_list(protected))
    banned = as_list(exclude) + shielded * (not use_protected)
    _require_scorable(frame, sentiment, banned)
    set_aside = list(dict.fromkeys([*banned, *(name for name in roles.values() if name is not None)]))
    formula, target = _read_target(frame, target, roles, shielded)

    panel, known, stated = None, list[str](), kinds.get(target)
    if horizon is not None:
        _require_plain_panel(frame, target, formula, lag, banned)
        task = _task(frame[target].dropna(), task, stated, findings)
        panel, past = make_panel(
            frame, target, task, kinds, group=group_name, time=time, horizon=horizon, lag=lag, lags=lags
        )
        frame = panel.with_history(frame).assign(**{panel.target_name: panel.outcomes(frame).array})
        known, kinds, set_aside = list(past), kinds | past, [name for name in set_aside if name != target]
        findings.append(_horizon_finding(panel))
        target = panel.target_name
    elif lag or lags != 1:
        raise GlasswoodError("Lags are for a panel. Say how many periods to look ahead: --horizon (Python: horizon=).")

    if weights is not None:
        frame, weights = _weighted(frame, target, weights, findings)
    frame = _with_target(frame, target, findings)
    outcome = formula.outcome(frame) if formula and not panel else frame[target]
    kinds = {**formula.kinds, **kinds} if formula else kinds
    task = _task(outcome, task, stated, findings)
    others = frame.drop(columns=[target, *set_aside])
    inputs = others
    if formula:
        inputs = frame[list(dict.fromkeys([*_formula_columns(formula, sentiment, set_aside, banned), *known]))]
    data = build_dataset(
        inputs,
        outcome,
        task,
        weights=weights,
        groups=None if group_name is None else frame[group_name],
        times=panel.periods(frame) if panel else None if time is None else frame[time],
        kinds={name: kind for name, kind in kinds.items() if name in inputs}
        | ({} if stated is None or outcome.name in inputs else {outcome.name: stated}),
        counters=True,
        sentiment=sentiment,
    )
    findings += _column_findings(data)
    if note := data.target.order_note:
        findings.append(Finding("target", note, (target,)))
    if group is None and (group_name := _repeated_identifier(data, others, kinds)):
        data = replace(data, groups=build_dataset(inputs[[]], outcome, task, groups=frame[group_name]).groups)
        findings.append(_grouping_finding(group_name))
    if shielded and not use_protected:
        findings.append(Finding("protected", f"Left out as protected: {named(shielded)}.", tuple(shielded)))
    given = inputs[[each.name for each in data.schema.given if each.kind != "identifier"]]
    data = _with_added_terms(formula.applied(data), sentiment, known) if formula else data
    if panel:
        hidden = {data.schema.positions[panel.outcome]} if panel.outcome in banned else set()
        data = replace(data, horizon=panel.horizon, hidden=data.hidden | hidden)
    return Prepared(data, given, task, group_name, time, findings, frame, tuple(shielded), panel)


def prepare_as_called(target: str, given: Mapping[str, Any]) -> Prepared:
    """`given` holds the arguments of `compare` or `train`, whose options for the table have `prepare`'s names."""
    options = (each.name for each in signature(prepare).parameters.values() if each.kind is each.KEYWORD_ONLY)
    return prepare(given["data"], target, **{name: given[name] for name in options if name in given})


def _require_scorable(frame: pd.DataFrame, sentiment: list[str], banned: list[str]) -> None:
    require_columns(frame, sentiment, "to score for sentiment")
    for name in (each for each in sentiment if each in banned):
        raise GlasswoodError(
            f"{name!r} is to be left out, so it cannot be scored for sentiment. For the score without the words, "
            f"write sentiment({name}) in a formula."
        )


def _read_target(
    frame: pd.DataFrame, wanted: str, roles: dict[str, str | None], protected: list[str]
) -> tuple[Formula | None, str]:
    """The formula, if it is one, and the target's column, which may have no other role."""
    formula = parse_formula(wanted, frame) if "~" in wanted and wanted not in frame else None
    target = formula.target if formula else wanted
    require_columns(frame, [target], "the target")
    for role in [role for role, name in roles.items() if name == target] + ["protected"] * (target in protected):
        raise GlasswoodError(f"{target!r} is the target, so it cannot also be {role}.")
    return formula, target


def _require_plain_panel(
    frame: pd.DataFrame, target: str, formula: Formula | None, lag: list[str], banned: list[str]
) -> None:
    if formula and formula.outcome(frame.dropna(subset=target)).name != target:
        raise GlasswoodError(f"--horizon takes a plain target. Add the transformed {target!r} as a column.")
    for name in (each for each in lag if each in banned):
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


def _formula_columns(formula: Formula, sentiment: list[str], set_aside: list[str], banned: list[str]) -> list[str]:
    """The dot stands for no column that is set aside, but the time, say, may be asked for by name."""
    for name in (each for each in banned if each in formula.named and each in formula.columns):
        raise GlasswoodError(f"The formula uses {name!r}, which is to be left out. Drop it from one or the other.")
    wanted = dict.fromkeys([*formula.columns, *sentiment])
    return [name for name in wanted if name != formula.target and (name in formula.named or name not in set_aside)]


def _with_added_terms(data: Dataset, sentiment: list[str], names: list[str]) -> Dataset:
    """Scores and lags that were asked for beside the formula join its terms."""
    scores = {derived_column(name, "sentiment").derived for name in sentiment}
    hidden = {index: data.schema.columns[index] for index in sorted(data.hidden)}
    added = [index for index, column in hidden.items() if column.derived in scores or column.name in names]
    return replace(data, hidden=data.hidden - set(added), terms=(*(data.terms or ()), *((index,) for index in added)))


def weights_column(frame: pd.DataFrame, weights: Any) -> str | None:
    """Weights given as `table["w"]` are that column as much as "w" is, and no more an input."""
    if isinstance(weights, str):
        return weights
    name = getattr(weights, "name", None)
    if not isinstance(name, str) or name not in frame or len(weights) != len(frame):
        return None
    given = encode_numbers(as_series(weights, len(frame), "weights"))
    is_same = frame[name].dtype.kind in "fiub" and np.array_equal(given, encode_numbers(frame[name]), equal_nan=True)
    return name if is_same else None


def _weighted(frame: pd.DataFrame, target: str, given: Any, findings: list[Finding]) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows whose weight is not zero, and the weights of those of them that have a target."""
    values = frame[given] if isinstance(given, str) else as_series(given, len(frame), "weights")
    weights, has_target, name = encode_numbers(values), ~blank_cells(frame[target]), str(values.name)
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
        weights, meaning = weights / weights.mean(), "Only their ratios matter."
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
    varying, texts = set(data.usable.tolist()), data.open_texts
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
