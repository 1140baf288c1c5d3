import numpy as np
import pandas as pd
import pytest
from formulaic import Formula as Reference

from glasswood.data.dataset import build_dataset
from glasswood.data.formula import parse_formula
from glasswood.errors import GlasswoodError


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.random((40, 5)) + 1, columns=["y", "a", "c", "Sepal.Length", "age (years)"])
    return numbers.assign(
        b=np.arange(40) % 3, id=np.arange(40), day=pd.date_range("2020-01-01", periods=40, freq="20D")
    )


def applied(text, frame, columns=None):
    formula = parse_formula(text, frame)
    columns = formula.columns if columns is None else columns
    kinds = {name: kind for name, kind in formula.kinds.items() if name in columns}
    return formula.applied(build_dataset(frame[columns], formula.outcome(frame), "regression", kinds=kinds))


def term_names(data):
    return [":".join(data.schema.names[index] for index in term) for term in data.terms]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y ~ 1", []),
        ("y~.-id-day", ["a", "c", "Sepal.Length", "age (years)", "b"]),
        ("y ~ a*b + b:a", ["a", "b", "a:b"]),
        ("y ~ b:a + a", ["a", "b:a"]),
        ("y ~ a*b*c - a:b:c", ["a", "b", "c", "a:b", "a:c", "b:c"]),
        ("y ~ (poly(a, 2) + b)^2", ["a", "a^2", "b", "a:b", "a^2:b"]),
        ("y ~ poly(Sepal.Length, degree=2, raw=TRUE) + I(Sepal.Length**2)", ["Sepal.Length", "Sepal.Length^2"]),
        ("y ~ log(`age (years)`) + I(1/a) + log(b + 1)", ["log(age (years))", "1/a", "log1p(b)"]),
        ("y ~ year(day) + month(day) + weekday(day)", ["year(day)", "month(day)", "weekday(day)"]),
    ],
)
def test_terms(frame, text, expected):
    assert term_names(applied(text, frame)) == expected


def test_random_formulas_expand_as_formulaic_expands_them(frame):
    random = np.random.default_rng(1)

    def expression(depth):
        if not depth:
            return random.choice(["a", "b", "c"])
        return f"({expression(depth - 1)} {random.choice(list('++-*:'))} {expression(random.integers(depth))})"

    for _ in range(100):
        text = f"y ~ {expression(3)} - a:b:c"
        expected = {frozenset(map(str, term.factors)) for term in Reference(text).rhs} - {frozenset("1")}
        assert {frozenset(each.source for each in term) for term in parse_formula(text, frame).terms} == expected


def test_transforms_are_computed_and_their_sources_hidden(frame):
    data = applied("log10(y) ~ log(a) + log2(a) + sqrt(c) + I(c^-2)", frame, ["a", "b", "c"])
    assert data.target.name == "log10(y)"
    np.testing.assert_allclose(data.y, np.log10(frame.y))
    np.testing.assert_allclose(data.matrix[data.usable], [np.log(frame.a), np.log2(frame.a), frame.c**0.5, frame.c**-2])


def test_stated_kinds(frame):
    assert parse_formula("factor(b) ~ C(a) + as.factor(c)", frame).kinds == dict.fromkeys("bac", "category")
    assert parse_formula("y ~ id", frame).kinds == {"id": "number"}
    assert parse_formula("y ~ . - id:a", frame).kinds == {}


def test_a_dot_passes_over_columns_set_aside_but_a_name_does_not(frame):
    assert term_names(applied("y ~ .", frame, ["a"])) == ["a"]
    with pytest.raises(GlasswoodError, match="'b', which is set aside"):
        applied("y ~ a + b", frame, ["a"])


def test_a_dot_on_a_wide_table():
    wide = pd.DataFrame(np.zeros((3, 20_000))).add_prefix("x")
    assert parse_formula("x0 ~ . - x1", wide).columns == wide.columns[2:].tolist()
    with pytest.raises(GlasswoodError, match="the limit is"):
        parse_formula("x0 ~ .^2", wide)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ sepal.lenght", "Did you mean 'Sepal.Length'"),
        ("y ~ . - idd", "Did you mean 'id'"),
        ("y ~ log(b)", r"'b' holds 0 in row 1, for which log\(b\) is undefined"),
        ("I(1/b) ~ a", "'b' holds 0 in row 1"),
        ("y ~ a - 1", "intercept"),
        ("y ~ 0 + a", "intercept"),
        ("y ~ a*b*c", "'a:b:c'"),
        ("y ~ a^2", r"write I\(a\^2\)"),
        ("y ~ a + log(y)", "both sides"),
        ("y ~ factor(a) + log(a)", "both category and number"),
        ("y ~ year(a)", "needs dates"),
        ("y ~ poly(a, 99)", "at most 10"),
        ("y ~ a/b", "a [+] a:b"),
        ("y ~ a:1", "not numbers"),
        ("y + a ~ b", "one column"),
        ("y ~ age (years)", "backquotes"),
        *((text, "cannot compute") for text in ["y ~ exp(a)", "y ~ I(a*b)", "y ~ {a}", "y ~ log(log(a))"]),
        *((text, "formula") for text in ["", "y", "~ a", "y ~", "y ~ (a", "y ~ (a]", "y ~ a + (1|b)", None]),
    ],
)
def test_refusals(frame, text, message):
    with pytest.raises(GlasswoodError, match=message):
        parse_formula(text, frame)


def test_rows_without_a_target_need_not_suit_a_transform(frame):
    partial = frame.assign(y=frame.y.where(frame.b > 0))
    assert parse_formula("log(y) ~ log(b)", partial).outcome(partial).isna().equals(frame.b == 0)
