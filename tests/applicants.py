"""A table with a column of every awkward sort, and a card for it that is written by hand."""

import dataclasses
import math

import numpy as np
import pandas as pd
from msgspec.structs import replace

from glasswood.data.dataset import build_dataset
from glasswood.data.schema import Schema
from glasswood.learners.base import profiled
from glasswood.models.additive import Additive, Anchor
from glasswood.models.decision import Decision
from glasswood.models.factors import Blank, Code, OneOf, Threshold, Value
from glasswood.models.model import Model


def applicants(n_rows=600):
    random = np.random.default_rng(0)
    grades = pd.Categorical(random.choice(list("ABCDE"), n_rows), list("ABCDE"), ordered=True)
    table = pd.DataFrame(
        {
            "income": random.integers(10_000, 80_000, n_rows).astype(float),
            "bureau": np.where(
                random.random(n_rows) < 0.1, random.choice([-7, -8], n_rows), random.integers(300, 851, n_rows)
            ),
            "smoker": random.choice(["no", "yes"], n_rows),
            "female": random.integers(2, size=n_rows),
            "built": random.integers(1950, 2020, n_rows),
            "ratio": random.integers(10, size=n_rows) * 0.05,
            "grade": grades,
        }
    )
    chances = table["income"] / 90_000
    table.loc[::9, "income"] = np.nan
    return table, pd.Series(np.where(random.random(n_rows) < chances, "good", "bad"), name="risk")


def with_codes(data, index, codes):
    columns = list(data.schema.columns)
    columns[index] = replace(columns[index], codes=codes)
    return dataclasses.replace(data, schema=Schema(tuple(columns)))


def card_model(weights=None):
    """A card in points with a row of every kind, headed by good while bad is the positive class."""
    data = with_codes(build_dataset(*applicants(), "classification", weights=weights), 1, (-8.0, -7.0))
    points = {
        (Value(0, 35_000, 35_000, 20_000, 35_000, 15_000),): 32,
        (Value(0, 35_000, 35_000, 35_000, 60_000, 25_000),): 27,
        (Blank(0),): -12,
        (Threshold(1, 559, above=False, codes=(-8, -7)),): -30,
        (Threshold(1, 699, codes=(-8, -7)),): 26,
        (Code(1, -7),): 9,
        (OneOf(2, (1,)),): -15,
        (Threshold(3, 0),): 4,
        (Threshold(4, 1995),): 6,
        (Threshold(5, 3 * 0.05),): -8,
        (OneOf(6, (0, 1, 2)),): 11,
        (OneOf(2, (1,)), Threshold(5, 3 * 0.05)): 20,
    }
    form = Additive(
        [540], tuple(points), [[each] for each in points.values()], "logit", math.log(2) / 20, anchor=Anchor(600, 50)
    )
    return profiled(Model("by hand", data.schema, data.target, form, Decision(positive=0)), data)
