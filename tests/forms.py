"""Small hand-built models of each readable form."""

import numpy as np
import pandas as pd

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.data.derived import derived_column
from glasswood.data.schema import Column, Schema, Target
from glasswood.learners.base import profiled
from glasswood.models.additive import Additive
from glasswood.models.factors import Blank, OneOf, Threshold, Value
from glasswood.models.model import Model
from glasswood.models.profile import Profile
from glasswood.models.routes import LEAF, SCORE, Routes
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree
from synthetic import complaints

SCHEMA = Schema((Column("amount", "number"), Column("account", "category", ("current", "none", "savings"))))
REPAID = Target("repaid", ("no", "yes"))
CASES = pd.DataFrame({"amount": [1500, 9000, np.nan, 200], "account": ["current", "none", "offshore", "none"]})
PROFILES = {0: Profile(2000, 100, 10_000, 1000, 2), 1: Profile(0)}
NO_ACCOUNT = OneOf(1, (1,))


def by_hand(target, form):
    return Model("by hand", SCHEMA, target, form, profiles=PROFILES)


def additive_model():
    terms = ((Value(0, 1000, 2000, 1000, 4000),), (Blank(0),), (NO_ACCOUNT,), (NO_ACCOUNT, Threshold(0, 5000)))
    return by_hand(REPAID, Additive([-1], terms, [[0.002], [2], [-1.5], [0.25]], "logit"))


def hybrid_tree_model():
    leaf = [LEAF, 0, 0, 0, 0, 0, 0]
    nodes = [[1, 1, 2, 1, 1, 0, 1], leaf, [SCORE, 3, 2, 0, 0, 0, 0], leaf, leaf]
    score = Additive([0], ((Value(0, 0, 9999),),), [[1]], "identity")
    line = Additive([5], ((Value(0, 0, 0),),), [[0.01]], "identity")
    routes = Routes(nodes, [0, 0, 2000, 0, 0], [[1, 0]])
    return by_hand(Target("days"), Tree(routes, [[0], [0], [0], [10], [20]], [9] * 5, {2: score}, {1: line}))


def rule_model():
    rules = ((Threshold(0, 5000), NO_ACCOUNT), (Blank(0),), ())
    return by_hand(REPAID, RuleList(rules, [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]], [[9, 1], [3, 2], [16, 64]]))


def derived_model():
    """A sum that reads every kind of derived column but sentiment, and cases that leave their domains."""
    table, y = complaints("regression")
    random = np.random.default_rng(0)
    table["day"] = pd.to_datetime(random.integers(-9000, 9000, len(y)), unit="D")
    table["log(amount)"] = random.normal(size=len(y))
    ways = [("log", None), ("log", 10), ("log1p", None), ("power", 2), ("power", 0.5), ("power", -1)]
    columns = [derived_column("amount", *way) for way in ways]
    columns += [derived_column("day", how) for how in ("year", "month", "weekday")]
    data = build_dataset(table, y + random.normal(size=len(y)), "regression").with_derived(columns).with_words()
    cases = table[:80].copy()
    cases.loc[:4, "amount"] = [0, -1, -3, np.nan, 50]
    cases.loc[3:5, "day"] = pd.NaT
    cases.loc[6:9, "comment"] = ["REFUND’s", "'refund'", "ré·refund🙂 12345", "filler1\nfiller1"]
    return profiled(gw.LinearRegressor(1.0).freeze(data)[0], data), cases
