"""Seeded tables, and the learners to try them on."""

import numpy as np
import pandas as pd

import glasswood as gw
from glasswood.learners.table import LEARNERS, TASKS

LEARNER_TASKS = [(key, task) for key, entry in LEARNERS.items() for task in TASKS if entry.class_name(task)]
QUICK_SETTINGS = {
    "stacking": {"members": ("linear", "cart"), "n_folds": 2},
    "meta_tree": {"members": ("linear", "cart"), "n_folds": 2},
    "rbf": {"sharpness": 0.5},
    "forest": {"n_trees": 8},
    "boosting": {"learning_rate": 0.6},
    "mlp": {"hidden": (16,)},
}
GRADES = ["low", "middle", "high"]


def quick_learner(key, task="classification", **settings):
    return gw.learner(key, task, **QUICK_SETTINGS.get(key, {}) | settings)


def draws_at_random(learner):
    return "random_state" in learner.get_params()


def outputs(model, table):
    """Class probabilities or a column of numbers, from a fitted learner or a frozen model."""
    return getattr(model, "model_", model).outputs(table)


def outcome(signal, task, n_classes=2):
    """The signal itself, or its equally common classes."""
    if task == "regression":
        return pd.Series(np.asarray(signal, float), name="outcome")
    codes = pd.qcut(np.asarray(signal), n_classes, labels=False)
    return pd.Series(np.array(["no", "yes", "maybe", "never"])[codes], name="outcome")


def mixed_table(task="classification", n_rows=150, *, seed=0, n_classes=2, blanks=0.08):
    """A column of each usable kind, and a target that depends on `amount` most."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "amount": random.normal(5, 2, n_rows).round(3),
            "visits": random.poisson(1.5, n_rows),
            "colour": random.choice(["red", "green", "blue", "grey"], n_rows, p=[0.4, 0.3, 0.2, 0.1]),
            "grade": pd.Categorical(random.choice(GRADES, n_rows), GRADES, ordered=True),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, n_rows), "D"),
            "insured": random.random(n_rows) < 0.4,
        }
    )
    signal = table["amount"] + 2 * (table["colour"] == "green") + 0.7 * table["grade"].cat.codes
    signal += table["opened"].dt.day_of_year / 150 + random.normal(0, 0.4, n_rows)
    for name in ["amount", "colour", "grade", "opened"]:
        table[name] = table[name].mask(random.random(n_rows) < blanks)
    return table, outcome(signal, task, n_classes)


def unfamiliar_rows(n_rows=60):
    """Rows like those of `mixed_table`, with blanks in every column, a new level and values out of range."""
    table = mixed_table(n_rows=n_rows, seed=99, blanks=0.15)[0].astype({"visits": float, "insured": object})
    table.loc[::7, "colour"] = "mauve"
    table.loc[1::9, ["visits", "insured"]] = np.nan
    table.loc[2:3, "amount"] = [-40.0, 1e6]
    return table


def complaints(task="classification", n_rows=400, seed=0):
    """Comments of filler words, some blank. Customers who mention a refund, or owe much, leave."""
    random = np.random.default_rng(seed)
    words = np.char.add("filler", (random.zipf(1.3, (n_rows, 8)) % 100).astype(str)).astype(object)
    asks, amount = random.random(n_rows) < 0.4, random.lognormal(size=n_rows).round(2) + 0.01
    words[asks, random.integers(8, size=asks.sum())] = "Refund,"
    comments = [" ".join(own) if asks[row] or row % 9 else None for row, own in enumerate(words)]
    y = 5 * asks + np.log(amount) if task == "regression" else np.where(asks | (amount > 5), "yes", "no")
    return pd.DataFrame({"comment": comments, "amount": amount}), y


def rated_programmes(n_units=60, n_periods=12, *, signal=0.0, seed=0):
    """Quarterly ratings that seldom move. With `signal`, a jump in spend turns a programme Red a quarter later."""
    random, levels = np.random.default_rng(seed), np.array(["Red", "Yellow", "Green"])
    spend, ratings = random.normal(100, 10, (n_periods, n_units)).round(1), [random.integers(3, size=n_units)]
    for period in range(1, n_periods):
        moves = random.random(n_units) < 0.03 + 0.3 * signal
        jumped = (spend[period - 1] - spend[max(period - 2, 0)] > 14) & (random.random(n_units) < signal)
        ratings.append(np.where(jumped, 0, np.where(moves, random.integers(int(signal > 0), 3, n_units), ratings[-1])))
    return pd.DataFrame(
        {
            "programme": np.tile([f"P{unit}" for unit in range(n_units)], n_periods),
            "quarter": np.repeat([f"{2020 + each // 4}Q{1 + each % 4}" for each in range(n_periods)], n_units),
            "spend": spend.ravel(),
            "rating": levels[np.ravel(ratings)],
        }
    )
