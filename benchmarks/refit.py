"""Times of editing a card: python benchmarks/refit.py

An edit is one new cut in the editor, up to the state that its page draws. `refit` is beside optbinning's scorecard
with the same cuts as `user_splits`. That fits once, where `refit` also tests two cards in ten folds.
"""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression

import glasswood as gw
from glasswood.editor.changes import Change
from glasswood.editor.session import Session
from tables import TABLES


def seconds(work) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return float(np.median([once() for _ in range(5)]))


def edit_seconds(n_rows: int) -> float:
    """On rows of adult, drawn with replacement where more are wanted than it has."""
    X, y = TABLES["adult"].load()
    model = gw.ScorecardClassifier().fit(X, y).model_
    table = X.assign(**{y.name: y}).sample(n_rows, replace=n_rows > len(X), random_state=0, ignore_index=True)
    with tempfile.TemporaryDirectory() as folder:
        session = Session(model, table, Path(folder, "model.gw"), {"group": False})
        session.state()
        ages = iter(range(31, 60, 2))

        def edit() -> None:
            session.change(Change("cut", "age", text=f"{next(ages)}.5"))
            session.state()

        return seconds(edit)


def beside_optbinning(name: str) -> str:
    X, y = TABLES[name].load()
    card = gw.ScorecardClassifier(points=True, products=False).fit(X, y).card()
    cuts = card[(card["kind"] == "band") & np.isfinite(card["high"])].groupby("reads")["high"].agg(list)
    columns = card["reads"].dropna().unique().tolist()
    words = [each for each in columns if each not in cuts]
    splits = {each: {"user_splits": own} for each, own in cuts.items()}
    binning = BinningProcess(columns, categorical_variables=words, binning_fit_params=splits)
    inputs = X[columns].astype(dict.fromkeys(words, object))
    rival = seconds(partial(Scorecard(binning, LogisticRegression()).fit, inputs, 1 * (y == y.iloc[0])))
    table = X.assign(**{y.name: y})
    own = seconds(partial(gw.refit, card[card["column"] != columns[-1]], table))
    return f"{name}: refit {own:.2f} s, optbinning {rival:.2f} s, {rival / own:.2f} times as fast"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in ("german", "bank", "credit_data", "HMDA"):
        print(beside_optbinning(name))
    for n_rows in (10_000, 1_000_000):
        print(f"an edit on {n_rows:,} rows: {1000 * edit_seconds(n_rows):.0f} ms")
