"""How often 95% intervals hold the truth, and how often each verdict is given, in simulated tables.

python benchmarks/interval_coverage.py [verdicts] [scores] [validity] [others] [--tables N]

The truth of a score is what the saved model gets on fresh rows, from new groups and new periods where there are any.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics

import glasswood as gw
from glasswood.learners.table import LEARNERS

FRESH_ROWS = 20_000
COLUMNS = list("abcde")
BASE = COLUMNS[:2]
ADDED = COLUMNS[2:]
SCORED = [
    ("number", 40),
    ("number", 200),
    ("number", 2000),
    ("log-normal", 40),
    ("log-normal", 200),
    ("log-normal", 2000),
    ("classes", 40),
    ("classes", 200),
    ("classes", 2000),
    ("rare", 200),
    ("rare", 2000),
    ("number", 200, "group", 10),
    ("classes", 200, "group", 10),
    ("classes", 400, "group", 40),
    ("number", 600, "time", 3),
    ("classes", 600, "time", 3),
    ("number", 600, "time", 12),
    ("classes", 600, "time", 12),
]
"""The outcome and the rows; then the option that names the parts which share a shock, and how many there are."""
JUDGED = [("classes", 100), ("classes", 200), ("noise", 100), ("numeric noise", 100)]
STUDIES = [
    (100, 0.5, 0.4, "plain"),
    (200, 0, 0, "plain"),
    (300, 0.5, 0, "plain"),
    (400, 0.5, 0.4, "group"),
    (400, 0.5, 0, "group"),
    (400, 0.5, 0.4, "time"),
    (300, 0.5, 0.4, "classes"),
]
"""The rows, the weights of a base and of an added predictor, and the design."""


def simulated(random, outcome, n_rows, rows_in_part=None):
    """The signal is 1.2a plus a step of 1 in b. Three more columns are noise. A part's rows share a shock."""
    table = pd.DataFrame(random.normal(size=(n_rows, len(COLUMNS))), columns=COLUMNS)
    signal = 1.2 * table["a"] + (table["b"] > 0) - 0.5
    if rows_in_part:
        table["part"] = np.arange(n_rows) // rows_in_part
        signal += 0.7 * random.normal(size=n_rows)[table["part"]]
    noise = random.normal(size=n_rows)
    luck = random.random(n_rows)
    outcomes = {
        "number": signal + noise,
        "log-normal": np.exp(signal / 2 + 0.8 * noise),
        "classes": luck < expit(signal),
        "rare": luck < expit(signal - 3.6),  # One row in twenty.
        "noise": luck < 0.5,
        "numeric noise": noise,
    }
    return table.assign(y=outcomes[outcome])


def true_scores(model, fresh):
    y = fresh["y"]
    said = model.predict(fresh)
    if model.target.is_numeric:
        return {
            "rmse": metrics.root_mean_squared_error(y, said),
            "mae": metrics.mean_absolute_error(y, said),
            "r2": metrics.r2_score(y, said),
        }
    chances = model.predict_proba(fresh)[:, 1]
    return {
        "accuracy": np.mean(said == y),
        "balanced_accuracy": np.mean([np.mean(said[y == each] == each) for each in (False, True)]),
        "auc": metrics.roc_auc_score(y, chances),
        "log_loss": -np.log(np.where(y, chances, 1 - chances)).mean(),
    }


def compared(random, learners, outcome, n_rows, option=None, n_parts=None):
    """The comparison, and the fresh rows. With no `learners`, every default one that could be recommended runs."""
    rows_in_part = n_parts and n_rows // n_parts
    table = simulated(random, outcome, n_rows, rows_in_part)
    task = "classification" if table["y"].dtype == bool else "regression"
    readable = [key for key, each in LEARNERS.items() if each.readable and each.is_default and each.class_name(task)]
    parts = {option: "part"} if option else {}
    result = gw.compare(table, "y", learners=learners or readable, n_jobs=1, **parts)
    return result, simulated(random, outcome, FRESH_ROWS, rows_in_part and 10)


def holding(expected, truths):
    """NaN where no interval is claimed."""
    held = {
        key: np.nan if np.isnan(low) else float(low <= truths[key] <= high) for key, (_, low, high) in expected.items()
    }
    return held | {"claimed": np.mean([not np.isnan(each.low) for each in expected.values()])}


def scores(random, *design):
    result, fresh = compared(random, ["linear"], *design)
    return holding(result.verdict.expected, true_scores(result.recommended, fresh))


def verdicts(random, *design):
    result, fresh = compared(random, None, *design)
    standings = {each: result.verdict.standing == each for each in ("better", "unsure", "not better")}
    return standings | holding(result.verdict.expected, true_scores(result.recommended, fresh))


def study(random, n_rows, base, added, design):
    """In the grouped design, a, c and half the noise are shared by ten rows."""
    columns, noise = random.normal(size=(n_rows, 5)), random.normal(size=n_rows)
    team = np.arange(n_rows) // 10
    if design == "group":
        columns[:, [0, 2]], noise = columns[team][:, [0, 2]], (noise + random.normal(size=n_rows)[team]) / 2**0.5
    y = base * columns[:, 0] + added * columns[:, 2] + noise
    return pd.DataFrame(columns, columns=BASE + ADDED).assign(y=y > 0.5 if design == "classes" else y, team=team)


def validity(random, n_rows, base, added, design):
    """The truth is the correlation in fresh rows of the models fitted to the whole table."""
    table, fresh = (study(random, size, base, added, design) for size in (n_rows, FRESH_ROWS))
    result = gw.validity(
        table, "y", BASE, add=ADDED, n_jobs=1, **{design: "team"} if design in ("group", "time") else {}
    )
    truths = []
    for names in (BASE, BASE + ADDED):
        model = gw.learner("linear", "classification" if design == "classes" else "regression")
        model.fit(table[names], table["y"])
        said = model.predict_proba(fresh)[:, 1] if design == "classes" else model.predict(fresh)
        truths.append(np.corrcoef(said, fresh["y"])[0, 1] if np.ptp(said) else 0)
    gain = truths[1] - truths[0]
    return {
        "r": result.r.low <= truths[1] <= result.r.high,
        "gain": result.gain.low <= gain <= result.gain.high,
        "gain claimed": result.gain.low > 0,
        "classical test": result.test.p_value < 0.05,
    }


def ratings(random, n_rows):
    """Five skewed items, each from 1 to 5."""
    traits = random.normal(size=(n_rows, 1)) * [1.2, 1, 0.8, 0.7, 0.5] + random.normal(size=(n_rows, 5))
    return pd.DataFrame(np.digitize(traits, [-2, -1.2, -0.4, 0.6]) + 1, columns=list("abcde"))


def reliability(random, n_rows, truth):
    row = gw.scales(ratings(random, n_rows), {"s": ["a:e"]}).table.loc["s"]
    return {name: row[f"{name}_low"] <= truth[name] <= row[f"{name}_high"] for name in ("alpha", "omega")}


def differences(random, n_rows):
    inside = np.arange(n_rows) < n_rows / 5
    score = random.exponential(size=n_rows) - 0.5 * inside
    table = pd.DataFrame({"g": inside, "s": score, "y": 0.4 * score + 0.2 * inside + random.normal(size=n_rows)})
    result = gw.audit(
        table.assign(hired=score > 1), "g", True, decisions="hired", score="s", criterion="y", reference="False"
    )
    row, truths = result.differences.iloc[0], {"score_d": -0.5, "intercept": 0.2, "slope": 0}
    return {name: row[f"{name}_low"] <= truth <= row[f"{name}_high"] for name, truth in truths.items()}


def show(n_tables, check, *settings, title=None):
    """Each line has its own seeds, so it is the same whichever others run."""
    found = pd.DataFrame([check(np.random.default_rng(seed), *settings) for seed in range(n_tables)])
    shares = [f"{name} {share:.1%}" for name, share in found.mean().items()]
    print(title or f"{check.__name__} {settings}", *shares, sep="; ", flush=True)


def main():
    parts = {verdicts: JUDGED, scores: SCORED, validity: STUDIES}
    names = [*(check.__name__ for check in parts), "others"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=names)
    parser.add_argument("--tables", type=int, default=100)
    asked = parser.parse_args()
    wanted = asked.parts or names
    for check, designs in parts.items():
        if check.__name__ in wanted:
            for design in designs:
                show(asked.tables, check, *design)
    if "others" in wanted:
        show(asked.tables, differences, 200)
        truth = gw.scales(ratings(np.random.default_rng(asked.tables), 400_000), {"s": ["a:e"]}).table.loc["s"]
        show(asked.tables, reliability, 100, truth, title="reliability (100,)")


if __name__ == "__main__":
    main()
