import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import StratifiedKFold

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.data.decimals import short_decimal_between
from glasswood.data.folds import inner_splits, outer_splits

FINITE = st.floats(-1e100, 1e100)


@given(FINITE, FINITE)
def test_a_short_decimal_parts_its_neighbours(first, second):
    low, high = sorted([first, second])
    high = max(high, np.nextafter(low, np.inf))
    assert low <= short_decimal_between(low, high) < high


@pytest.mark.parametrize(
    ("low", "high", "cut"), [(0.38, 0.43, 0.4), (3871, 4190, 4000), (2, 3, 2.5), (1.1e-7, 3e-7, 2e-7), (-1, 1.2, 0)]
)
def test_short_decimals_are_short(low, high, cut):
    assert short_decimal_between(low, high) == cut


def test_kinds_are_inferred_and_can_be_stated():
    random, rows = np.random.default_rng(0), range(60)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 90, 60),
            "paid": random.random(60) < 0.5,
            "zip": random.choice([1010, 2020], 60),
            "grade": pd.Categorical(random.choice(["b", "a"], 60), ["b", "a"], ordered=True),
            "opened": [f"2024-03-{1 + row % 28:02}" for row in rows],
            "comment": [f"this is remark number {row}" for row in rows],
            "customer_id": random.permutation(60) + 500,
            "reference": [f"R{row}" for row in rows],
        }
    )
    expected = ["number", "category", "number", "ordered", "date", "text", "identifier", "identifier"]
    assert list(gw.column_kinds(table).values()) == expected
    assert gw.column_kinds(table, {"zip": "category"})["zip"] == "category"
    with pytest.raises(gw.GlasswoodError, match=r"'reference' holds 'R0' in row 1"):
        gw.column_kinds(table, {"reference": "number"})


def test_plain_folds_are_scikit_learn_s():
    y = np.arange(100) % 3
    ours = outer_splits(build_dataset(np.zeros((100, 1)), y, "classification"), 10, 4)
    for (_, test), (_, expected) in zip(
        ours, StratifiedKFold(10, shuffle=True, random_state=4).split(y, y), strict=True
    ):
        assert_array_equal(test, expected)


@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.sampled_from([outer_splits, inner_splits]))
def test_no_split_leaks_a_row_a_group_or_the_future(seed, grouped, timed, split):
    random = np.random.default_rng(seed)
    groups, times = random.integers(0, 25, 120) if grouped else None, random.integers(0, 30, 120) if timed else None
    data = build_dataset(np.zeros((120, 1)), random.integers(0, 3, 120), "classification", groups=groups, times=times)
    splits = split(data, 5, seed)
    tested = np.concatenate([test for _, test in splits])
    assert len(set(tested)) == len(tested) >= (1 if timed else 120)
    for train, test in splits:
        assert not set(train) & set(test)
        assert not grouped or not set(groups[train]) & set(groups[test])
        assert not timed or times[train].max() < times[test].min()


def test_a_frame_from_another_reader_gives_the_clean_frames_model():
    amounts = np.arange(60.0) * 7 % 60
    clean = pd.DataFrame({"amount": [np.nan, *amounts[1:]], "paid": np.where(amounts > 25, "Yes", "No")})
    dirty = clean.astype({"amount": object})
    dirty.loc[0, "amount"], dirty.loc[[4, 5], "paid"] = "n/a", ["yes ", "YES"]
    expected, found = (gw.train("paid", table, "cart", grid={}, folds=2) for table in (clean, dirty))
    assert found.describe() == expected.describe() and found.predict(dirty).tolist() == expected.predict(clean).tolist()
    assert sum(finding.topic == "reading" for finding in found.findings) == 2
