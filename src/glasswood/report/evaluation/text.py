"""An evaluation as plain text, and the words that its page shares."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from glasswood.models.phrases import counted, either, label, named, printable, rounded
from glasswood.monitoring.drift import LARGE, MODERATE, Shift
from glasswood.report.layout import aligned, hanging
from glasswood.report.record import separation_text
from glasswood.report.wording import interval_cell
from glasswood.scoring.intervals import LEAST_ROWS_FOR_A_VERDICT
from glasswood.scoring.metrics import Metric

if TYPE_CHECKING:
    from glasswood.monitoring.evaluation import Evaluation

MOST_COLUMNS = 40
SHIFTED = ("large", "moderate")
DRIFT_LEGEND = (
    f"PSI is the population stability index: above {MODERATE} is a moderate shift, and above {LARGE} a large one. "
    "Chance is what sampling alone would rarely exceed with so many rows; a shift must pass that too."
)
Rows = list[list[str]]


def evaluation_text(result: "Evaluation") -> str:
    blocks = [
        [hanging("", title(result)), *(hanging("- ", note) for note in result.notes)],
        [headline(result), *(hanging("- ", text) for text in [*(result.failures or []), *sentences(result)])],
    ]
    tables = {
        "Scores (with 95% intervals; those at training are held out):": score_rows(result),
        f"Calibration, in bands of {claim(result)}:": calibration_rows(result, result.calibration),
        "Calibration at training, in its own bands:": calibration_rows(result, result.training_calibration),
        f"By {printable(result.by)}:": segment_rows(result),
        "Drift:": drift_rows(result),
    }
    blocks += [[heading, *map(str.rstrip, aligned(rows))] for heading, rows in tables.items() if rows]
    blocks += [[hanging("", DRIFT_LEGEND)]] if result.bins or result.score_drift else []
    return "\n\n".join("\n".join(block) for block in blocks)


def title(result: "Evaluation") -> str:
    model = result.model
    rows = counted(result.n_rows, "row")
    return f"The {printable(model.learner)} model of {printable(model.target.name)}, on {rows}."


def claim(result: "Evaluation") -> str:
    classes = result.model.target.classes
    if len(classes) == 2:
        return f"the chance of {label(classes[result.model.decision.positive])}"
    return "the chance of the likeliest class" if classes else "the prediction"


def shifted(result: "Evaluation") -> list[str]:
    return result.drift.index[result.drift["verdict"].isin(SHIFTED)].tolist()


def headline(result: "Evaluation") -> str:
    scores = set() if result.scores is None else set(result.scores["verdict"])
    drift = {*result.drift["verdict"], *([result.score_drift.verdict] if result.score_drift else [])}
    parts = [] if result.failures is None else ["FAILED." if result.failures else "Passed."]
    if "worse" in scores:
        parts.append("It scores worse than at training.")
    elif scores & {"within chance", "better"} and not result.failures:
        parts.append("No score is clearly worse than at training.")
    if drift & {*SHIFTED}:
        parts.append("The rows have shifted.")
    elif "too few to tell" in drift:
        parts.append("No shift in the rows is clear from so few.")
    elif "stable" in drift:
        parts.append(f"No shift in {_checked(result)}.")
    return " ".join(parts) or "Nothing could be compared with training."


def _checked(result: "Evaluation") -> str:
    parts = ["the score"] if result.score_drift else []
    if n_columns := int(result.drift["psi"].notna().sum()):
        parts.append(f"the {counted(n_columns, 'column')} that the model reads")
    return either(parts)


def sentences(result: "Evaluation") -> list[str]:
    found = []
    if result.scores is not None and (worse := result.scores.index[result.scores["verdict"] == "worse"].tolist()):
        found.append(f"Worse than chance explains: {either([result.metrics[key].title for key in worse], 'and')}.")
    if bias := result.bias:
        is_off = result.n_scored >= LEAST_ROWS_FOR_A_VERDICT and (bias["low"] > 0 or bias["high"] < 0)
        predicted, observed = (_mean(result, bias[side]) for side in ("predicted", "observed"))
        ending = f": too {'low' if bias['low'] > 0 else 'high'}, by more than chance" if is_off else ""
        found.append(f"On average {claim(result)} is {predicted}, and {observed} was observed{ending}.")
    if result.separation:
        found.append(f"{separation_text(result.separation)}.")
    if result.score_drift and result.score_drift.verdict in SHIFTED:
        found.append(f"The score shows a {result.score_drift.verdict} shift (PSI {result.score_drift.psi:.3f}).")
    if names := shifted(result):
        found.append(f"Shifted: {named(names)}.")
    for name, levels in list(result.unseen.items())[:MOST_COLUMNS]:
        rows = counted(result.drift.loc[name, "unseen"], "row")
        examples = either(list(map(repr, levels)), "and")
        found.append(printable(f"In {rows}, {name} has a level not seen in training, such as {examples}."))
    if outside := result.drift.index[result.drift["below"] + result.drift["above"] > 0].tolist():
        found.append(f"Some values lie outside the range of training in {named(outside)}.")
    if result.unchecked and (result.bins or result.score_drift):
        found.append(f"Not checked for drift: {named(result.unchecked)}.")
    return found


def score_rows(result: "Evaluation") -> Rows:
    if result.scores is None:
        return []
    rows = [["", "now", "at training", "change"]]
    for key, row in result.scores.iterrows():
        metric = result.metrics[str(key)]
        rows.append([metric.title, _score(metric, row, "now"), _score(metric, row, "training"), row["verdict"]])
    return rows


def calibration_rows(result: "Evaluation", bands: pd.DataFrame | None) -> Rows:
    if result.calibration is None or bands is None:
        return []
    return [["band", "rows", "predicted", "observed"]] + [
        [str(at), f"{band.cases:,}", _mean(result, band.predicted), _mean(result, band.observed)]
        for at, band in enumerate(bands.itertuples(), 1)
    ]


def segment_rows(result: "Evaluation") -> Rows:
    if (table := result.segments) is None:
        return []
    columns: dict[str, Any] = {"": map(printable, table.index), "rows": map("{:,}".format, table["rows"])}
    if 0 < result.n_scored < result.n_rows:
        columns["scored"] = map("{:,}".format, table["scored"])
    for side in ("predicted", "observed")[: 1 + bool(result.n_scored)]:
        columns[side] = [_mean(result, each) for each in table[side]]
    for key, metric in result.metrics.items():
        if key != "balanced_accuracy":
            columns[metric.title] = map(metric.text, table[key])
    if result.score_drift:
        columns |= {"score PSI": map(_index, table["psi"]), "chance": map(_index, table["chance"])}
    if result.bins:
        # The column that parts the rows is bound to differ in each part.
        others = ([name for name in names if name != result.by] for names in table["shifted"])
        columns["most shifted"] = [printable(names[0]) if names else "" for names in others]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def drift_rows(result: "Evaluation") -> Rows:
    rows = [["", "PSI", "chance", "shift", "blank", "new level", "below range", "above range"]]
    score: Shift | None = result.score_drift
    rows += [["(the score)", *map(_index, score), score.verdict, "", "", "", ""]] if score else []
    for name, psi, chance, verdict, *counts in result.drift.head(MOST_COLUMNS).itertuples():
        rows.append([printable(name), _index(psi), _index(chance), verdict, *((f"{n:,}" if n else "") for n in counts)])
    if (n_more := len(result.drift) - MOST_COLUMNS) > 0:
        rows.append([f"{n_more:,} more", *[""] * 7])
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*filled, strict=True)]


def _score(metric: Metric, row: pd.Series, side: str) -> str:
    interval = interval_cell(metric, row[f"{side}_low"], row[f"{side}_high"])
    return f"{metric.text(row[side])} {interval}".rstrip()


def _mean(result: "Evaluation", value: float) -> str:
    if value != value:
        return "n/a"
    return rounded(value) if result.model.target.is_numeric else f"{value:.1%}"


def _index(value: float) -> str:
    return "n/a" if value != value else f"{value:.3f}"
