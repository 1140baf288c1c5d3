"""Programmes rated Red, Yellow or Green, and some not rated."""

from functools import cache

import numpy as np
import pandas as pd

import glasswood as gw

ORDER = ["Red", "Yellow", "Green"]


def ratings(n_rows=600, *, outside=True):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "slip": random.normal(size=n_rows).round(1),
            "staff": random.integers(1, 21, n_rows),
            "region": random.choice(["east", "north", "south"], n_rows),
        }
    )
    score = 0.1 * table["staff"] - 1.5 * table["slip"] + (table["region"] == "north") + random.logistic(size=n_rows)
    y = pd.Series(np.array(ORDER)[np.searchsorted([0.2, 2.5], score)], name="rating")
    return table, y.mask(outside & (random.logistic(size=n_rows) > 0.6 * table["staff"] - 2.5), "NoRating")


@cache
def ordered_model(key, *, outside=True, **settings):
    return gw.learner(key, **settings).fit(*ratings(outside=outside), kinds={"rating": ORDER}).model_
