"""The scorecard on the benchmark tables: python benchmarks/scorecard.py MEASURE [TABLE ...]

loss     ten-fold log loss or RMSE, and for two classes the peers' too
decoys   how many of ten shuffled copies of a table's columns get on its card
shape    size, pairs, numbers that turn twice, and whether another seed and row order change the card
five     AUC at five items, beside FasterRisk's
speed    seconds for a fit, beside optbinning's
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
from glasswood.models.terms import TermTable
from peers.python_peers import held_out_auc, held_out_loss, peer, peer_score
from tables import TABLES, Table

N_DECOYS = 10
DRAWS_OF_DECOYS = 3
SLOW_FOR_PEERS = {"adult"}


def suits_peers(table: Table) -> bool:
    return table.task == "classification" and table.load()[1].nunique() == 2 and table.name not in SLOW_FOR_PEERS


def loss(table: Table) -> dict[str, float]:
    peers = ["four-catboosts", "optbinning", "logistic"] if suits_peers(table) else []
    own = held_out_loss(partial(gw.learner, "scorecard", table.task), table)
    return {"scorecard": own} | {name: peer_score(name, table) for name in peers}


def decoys(table: Table) -> dict[str, float]:
    X, y = table.load()
    n_taken = 0
    for seed in range(DRAWS_OF_DECOYS):
        random = np.random.default_rng(seed)
        names = random.choice(X.columns, N_DECOYS, replace=X.shape[1] < N_DECOYS)
        copies = {f"decoy {at}": X[name].array[random.permutation(len(X))] for at, name in enumerate(names)}
        model = gw.learner("scorecard", table.task).fit(X.assign(**copies), y).model_
        n_taken += len(copies.keys() & set(model.columns_))
    return {"decoys taken": n_taken / (N_DECOYS * DRAWS_OF_DECOYS)}


def shape(table: Table) -> dict[str, float]:
    X, y = table.load()
    model = gw.learner("scorecard", table.task).fit(X, y).model_
    order = np.random.default_rng(1).permutation(len(X))
    other = gw.learner("scorecard", table.task, random_state=1).fit(X.iloc[order], y.iloc[order]).model_
    return {
        "size": model.size_,
        "columns": len(model.columns_),
        "pairs": len({frozenset(factor.column for factor in term) for term in model.form.terms if len(term) == 2}),
        "turn twice": sum(n_turns(model, X, name) > 1 for name in X.select_dtypes("number") if name in model.columns_),
        "same columns": set(model.columns_) == set(other.columns_),
        "answers changed": np.mean(model.predict(X) != other.predict(X)),
    }


def n_turns(model: gw.Model, X: pd.DataFrame, name: str) -> int:
    """The most that any score turns in the column's own block."""
    index = model.schema.positions[name]
    values = np.setdiff1d(X[name].dropna(), model.schema.columns[index].codes)
    matrix = np.tile(values.astype(float), (len(model.schema.columns), 1))
    is_own = [len(term) == 1 and term[0].column == index for term in model.form.terms]
    terms = [term for term, own in zip(model.form.terms, is_own, strict=True) if own]
    rises = np.diff(TermTable(terms).values(matrix).T @ model.form.weights[is_own], axis=0)
    return max(np.count_nonzero(np.diff(np.sign(own[np.abs(own) > 1e-9]))) for own in rises.T)


def five(table: Table) -> dict[str, float]:
    if not suits_peers(table):
        return {}
    own = held_out_auc(partial(gw.learner, "scorecard", max_size=6, points=True, products=False), table)
    return {"scorecard": own, "fasterrisk": peer_score("fasterrisk", table, held_out_auc)}


def speed(table: Table) -> dict[str, float]:
    X, y = table.load()
    if table.task == "regression" or y.nunique() > 2:
        return {}

    def seconds(model) -> float:
        started = time.perf_counter()
        model.fit(X, y)
        return time.perf_counter() - started

    own, rival = np.median([(seconds(gw.learner("scorecard")), seconds(peer("optbinning"))) for _ in range(3)], axis=0)
    return {"scorecard": own, "optbinning": rival}


if __name__ == "__main__":
    measures = {each.__name__: each for each in (loss, decoys, shape, five, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        rows = pd.DataFrame({name: measures[given.measure](TABLES[name]) for name in given.tables}, dtype=float).T
    rows = rows.dropna(how="all")
    print(rows.to_string(float_format="{:.4g}".format, na_rep=""))
    if given.measure in ("loss", "speed"):
        for name in rows.columns[1:]:
            ratios = (rows["scorecard"] / rows[name]).dropna()
            print(f"over {name}: geometric mean {gmean(ratios):.4f}, from {ratios.min():.3f} to {ratios.max():.3f}")
    else:
        print("\nmeans", rows.mean().to_string(float_format="{:.4g}".format), sep="\n")
