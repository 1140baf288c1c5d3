"""Small hand-built models of each readable form, and random cards."""

import math
from itertools import pairwise, product

import numpy as np
import pandas as pd
from msgspec.structs import replace

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.data.derived import derived_column
from glasswood.data.schema import Column, Schema, Target
from glasswood.learners.base import profiled
from glasswood.models.additive import Additive, Anchor, Scale
from glasswood.models.decision import Decision
from glasswood.models.factors import Blank, Code, OneOf, Threshold, Value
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

CARD_KINDS = ("two classes", "cut-off", "costs", "many classes", "ordered", "ordered costs", "outside", "number")
CARD_AMOUNTS = {"debts": range(13), "years": range(7)}
"""Few enough to try every case. The code 5 lies among the debts, where a slide runs past it."""
SLIDE_WIDTHS = (1, 2, 4)
CARD_SCHEMA = Schema(
    (
        Column("debts", "number", codes=(-7.0, 5.0)),
        Column("years", "number", codes=(99.0,)),
        Column("grade", "ordered", ("A", "B", "C")),
        Column("purpose", "category", ("boat", "car", "tv")),
    )
)
CARD_PROFILES = {0: Profile(6, 0, 12, 3, 0), 1: Profile(3, 0, 6, 2, 0), 2: Profile(1, 0, 2, 1), 3: Profile(1)}


def by_hand(target, form):
    return Model("by hand", SCHEMA, target, form, profiles=PROFILES)


def additive_model():
    terms = ((Value(0, 1000, 2000, 1000, 4000),), (Blank(0),), (NO_ACCOUNT,), (NO_ACCOUNT, Threshold(0, 5000)))
    return by_hand(REPAID, Additive([-1], terms, [[0.002], [2], [-1.5], [0.25]], "logit"))


def loan_card(**settings):
    """A card in points with a slide, a code, a blank, a group of levels and a grid."""
    schema = Schema((Column("income", "number", codes=(-7.0,)), SCHEMA.columns[1]))
    points = {
        (Value(0, 35_000, 35_000, 20_000, 35_000, 15_000, (-7.0,)),): 38,
        (Value(0, 35_000, 35_000, 35_000, 60_000, 25_000, (-7.0,)),): 21,
        (Code(0, -7.0),): -30,
        (Blank(0),): -12,
        (NO_ACCOUNT,): -25,
        (Threshold(0, 80_000, codes=(-7.0,)), OneOf(1, (2,))): 9,
    }
    form = Additive([10], tuple(points), [[each] for each in points.values()], "logit", math.log(2) / 20)
    profiles = {0: Profile(36_000, 5_000, 90_000, 10_000, 2), 1: Profile(0)}
    return Model("by hand", schema, REPAID, replace(form, **settings), profiles=profiles)


def random_card(kind, seed):
    """Its points are few and small, so that many cases land exactly on a cut-off, or tie between classes."""
    random = np.random.default_rng([seed, CARD_KINDS.index(kind)])
    terms = _random_terms(random)
    n_scores = {"many classes": 4, "outside": 2}.get(kind, 1)
    weights = random.integers(-4, 5, (len(terms), n_scores))
    start = random.integers(-2, 3, n_scores)
    point = math.log(2) / 2
    decision = Decision(int(random.integers(2)))
    if kind == "number":
        target = Target("days")
        form = Additive(start, terms, weights, "identity", 0.5)
    elif kind == "many classes":
        target = Target("plan", tuple("wxyz"))
        form = Additive(start, terms, weights, "softmax", point)
    elif kind in ("ordered", "ordered costs", "outside"):
        target = Target("rating", tuple("wxyzo")[: 3 + n_scores], (2, 0, 1, 3))
        form = Additive(start, terms, weights, "cumulative", point, Scale(target.order, (-4.0, 0.0, 4.0)))
        if kind == "ordered costs":
            ranks = np.argsort(target.order)
            decision = Decision(costs=tuple(map(tuple, np.abs(ranks - ranks[:, None]).tolist())))
    else:
        target = REPAID
        anchor = Anchor(600, 4, int(random.choice([-1, 1])))
        form = Additive(start + 596 * anchor.direction, terms, weights, "logit", point, anchor=anchor)
        if kind == "costs":
            decision = replace(decision, costs=((0, 2), (1, 0)))
    model = Model("by hand", CARD_SCHEMA, target, form, decision, CARD_PROFILES)
    if kind == "cut-off":  # Exactly the chance of the cases that get the start alone.
        chances = model.settled(replace(form, weights=0 * weights).outputs(np.zeros((4, 1))))
        model = replace(model, decision=replace(decision, cutoff=float(chances[0, decision.positive])))
    model.check()
    return model


def _random_terms(random):
    sides = []
    for index, amounts in enumerate(CARD_AMOUNTS.values()):
        codes = CARD_SCHEMA.columns[index].codes
        knots = np.cumsum([random.choice(amounts[:4]), *random.choice(SLIDE_WIDTHS, 2)], dtype=float).tolist()
        if random.random() < 0.7:
            curve = [Value(index, knots[1], knots[1], low, high, high - low, codes) for low, high in pairwise(knots)]
        else:
            curve = [Threshold(index, knots[0], False, codes=codes), Threshold(index, knots[2], codes=codes)]
        sides.append([*curve, Code(index, codes[0]), Blank(index)])
    sides.append([Threshold(2, 0, False), OneOf(2, (2,)), Blank(2)])
    sides.append([OneOf(3, tuple(sorted(random.choice(3, 2, replace=False).tolist()))), Blank(3)])
    terms = [(factor,) for side in sides for factor in side]
    for one, other in [(0, 3), (1, 2), (0, 1)]:
        conditions = [factor for factor in sides[other] if not isinstance(factor, Value)]
        if random.random() < 0.6:
            terms += [(factor, conditions[0]) for factor in sides[one][: random.integers(1, 4)]]
    return tuple(terms)


def card_cases():
    """Every case that a random card can tell apart: each amount, code, blank and level, and an unseen level."""
    debts = [*CARD_AMOUNTS["debts"], -7, np.nan]
    years = [*CARD_AMOUNTS["years"], 99, np.nan]
    cases = product(debts, years, ["A", "B", "C", None], ["boat", "car", "tv", "pony", None])
    return pd.DataFrame(cases, columns=CARD_SCHEMA.names)


def reason_code(text, names):
    """The columns with which a reason's rows start, joined as an export joins them."""
    rows = text.split(" and ")
    found = [max((name for name in names if row.startswith(f"{name} ")), key=len, default=None) for row in rows]
    return ", with ".join(filter(None, found))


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
