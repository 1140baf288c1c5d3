"""How often the 95% intervals of `validity`, `scales` and `audit` hold the truth, in simulated tables.

python benchmarks/interval_coverage.py [TABLES]
"""

import sys

import numpy as np
import pandas as pd

import glasswood as gw

BASE, ADDED = ["a", "b"], ["c", "d", "e"]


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
    table, fresh = (study(random, size, base, added, design) for size in (n_rows, 20_000))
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


def main(n_tables):
    random = np.random.default_rng(0)

    def show(title, check, *settings):
        shares = pd.DataFrame([check(random, *settings) for _ in range(n_tables)]).mean()
        print(title, *(f"{name} {share:.1%}" for name, share in shares.items()), sep="; ", flush=True)

    for settings in [
        (100, 0.5, 0.4, "plain"),
        (200, 0, 0, "plain"),
        (300, 0.5, 0, "plain"),
        (400, 0.5, 0.4, "group"),
        (400, 0.5, 0.4, "time"),
        (300, 0.5, 0.4, "classes"),
    ]:
        show(f"validity {settings}", validity, *settings)
    show("audit, 200 rows", differences, 200)
    show("scales, 100 rows", reliability, 100, gw.scales(ratings(random, 400_000), {"s": ["a:e"]}).table.loc["s"])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
