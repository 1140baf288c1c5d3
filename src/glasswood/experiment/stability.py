"""How often each part of a model came up in the folds. Cuts move, so parts match by their columns and kind."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from glasswood.data.schema import Schema
from glasswood.models.additive import Additive
from glasswood.models.factors import Blank, Code, OneOf, Threshold, Value
from glasswood.models.model import Model
from glasswood.models.routes import COLUMN
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree

TOP_TESTS = ("first test", "second test", "third test")
TOP_RULES = 3
_KINDS = {Value: "slope", Threshold: "step", OneOf: "levels", Blank: "blank", Code: "code"}


class Line(NamedTuple):
    columns: tuple[str, ...]
    """Several for a product."""
    kind: str


def lines_of(model: Model | None) -> tuple[Line, ...]:
    """A sum's terms, a tree's top tests, or the conditions of the first rules. A black box has none."""
    return () if model is None else tuple(dict.fromkeys(_lines(model.form, model.schema)))


def stability(model: Model, by_fold: Sequence[Sequence[Line]]) -> pd.DataFrame:
    """For each line of the model, the `folds` that had it, their `share`, and the share that had it in `any_kind`."""
    alike = Counter(line for lines in by_fold for line in lines)
    rows = []
    for line in lines_of(model):
        related = sum(any({*line.columns} <= {*each.columns} for each in lines) for lines in by_fold)
        shares = [alike[line] / len(by_fold), related / len(by_fold)]
        rows.append([" × ".join(line.columns), line.kind, alike[line], *shares])
    table = pd.DataFrame(rows, columns=["term", "kind", "folds", "share", "any_kind"])
    return table.sort_values("folds", ascending=False, kind="stable", ignore_index=True)


def _lines(form: object, schema: Schema) -> Iterator[Line]:
    columns = schema.columns
    if isinstance(form, Additive):
        for term in form.terms:
            parts = sorted(
                (columns[each.column].name, "word" if columns[each.column].word else _KINDS[type(each)])
                for each in term
            )
            names, kinds = zip(*dict.fromkeys(parts), strict=True)
            yield Line(names, " × ".join(kinds))
    elif isinstance(form, RuleList):
        for rule in form.rules[:TOP_RULES]:
            yield from (Line((columns[each.column].name,), "early rule") for each in rule)
    elif isinstance(form, Tree):
        yield from _lines(form.leaf_models.get(0), schema)
        nodes = [0]
        for kind in TOP_TESTS:
            for node in nodes:
                column = form.routes.nodes[node, COLUMN]
                tested = sorted(form.scores[node].columns) if node in form.scores else [column] if column >= 0 else []
                yield from (Line((columns[index].name,), kind) for index in tested)
            nodes = [child for node in nodes for child in form.routes.children(node)]
