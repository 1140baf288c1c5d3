"""The scorecard against its peers: python benchmarks/scorecard.py loss|speed [checked|shared|tuning]

`loss` is ten-fold log loss or RMSE. `speed` fits the scorecard and EBM side by side on one fold of two-class tables.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import glasswood as gw
from peers.python_peers import held_out_loss, peer, peer_loss
from tables import CHECKED, SHARED, TUNING, Table

SETS = {"checked": CHECKED, "shared": SHARED, "tuning": TUNING}
SLOW_FOR_PEERS = {"adult"}


def has_two_classes(table: Table) -> bool:
    return table.task == "classification" and table.load()[1].nunique() == 2 and table.name not in SLOW_FOR_PEERS


def losses(table: Table) -> dict[str, float]:
    make = partial(gw.learner, "scorecard", table.task)
    peers = ["lightgbm"] if table.task == "regression" else ["logistic"]
    if has_two_classes(table):
        peers += ["catboost", "ebm"] if table.name in CHECKED else ["catboost"]
    row = {"size": make().fit(*table.load()).size_, "scorecard": held_out_loss(make, table)}
    return row | {name: peer_loss(name, table) for name in peers}


def seconds(table: Table) -> dict[str, float]:
    X, y = table.load()
    train = table.splits(y)[0][0]

    def timed(model) -> float:
        started = time.perf_counter()
        model.fit(X.iloc[train], y.iloc[train])
        return time.perf_counter() - started

    return {"scorecard": np.median([timed(gw.learner("scorecard")) for _ in range(5)]), "ebm": timed(peer("ebm"))}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["loss", "speed"])
    parser.add_argument("tables", nargs="*", default=["checked"], help="sets of tables, or single tables")
    given, known = parser.parse_args(), CHECKED | SHARED | TUNING
    tables = [known[name] for word in given.tables for name in SETS.get(word, [word])]
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if given.measure == "loss":
            rows = pd.DataFrame({table.name: losses(table) for table in tables}).T
        else:
            rows = pd.DataFrame({table.name: seconds(table) for table in tables if has_two_classes(table)}).T
    print(rows.to_string(float_format="{:.4g}".format, na_rep=""))
    for name in rows.columns.difference(["size", "scorecard"]):
        ratio = gmean((rows["scorecard"] / rows[name]).dropna())
        print(f"scorecard over {name}, geometric mean: {ratio:.4f} (1 / {1 / ratio:.3g})")
