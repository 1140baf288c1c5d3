"""A classical design as R would present it: its rows' names, its zeros, and what was done to get it."""

from dataclasses import replace

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Column, Schema
from glasswood.learners.classical import Basis
from glasswood.models.factors import Blank, Factor, OneOf, Term, Value
from glasswood.models.phrases import amount, counted, named, printable
from glasswood.models.terms import TermTable


def row_names(terms: tuple[Term, ...], schema: Schema) -> list[str]:
    return ["(Intercept)", *(":".join(_factor_name(factor, schema) for factor in term) for term in terms)]


def _factor_name(factor: Factor, schema: Schema) -> str:
    column = schema.columns[factor.column]
    if isinstance(factor, Blank):
        return f"is.na({_column_name(schema.columns[schema.source(factor.column)])})"
    if isinstance(factor, OneOf) and not column.word:
        return _column_name(column) + column.levels[factor.levels[0]]
    return _column_name(column)


def _column_name(column: Column) -> str:
    if not column.derived:
        return column.name if column.name.replace(".", "_").isidentifier() else f"`{column.name}`"
    is_arithmetic = column.derived.how == "power" and column.derived.argument != 0.5
    return f"I({column.name})" if is_arithmetic else column.name


def uncentred(basis: Basis, data: Dataset) -> Basis:
    """The same space, with every number measured from zero: xz = (x - a)(z - b) + b(x - a) + a(z - b) + ab."""
    factors = list(dict.fromkeys(factor for term in basis.terms if len(term) == 2 for factor in term))
    values = TermTable([(factor,) for factor in factors]).values(data.matrix).T
    alone = dict(zip(factors, basis.coordinates(values, data.weights).T, strict=True))
    loadings = basis.loadings.copy()
    for index, term in enumerate(basis.terms, 1):
        centres = [factor.centre if isinstance(factor, Value) else 0.0 for factor in term]
        loadings[:, index] += np.prod(centres) * basis.loadings[:, 0]
        if len(term) == 2:
            loadings[:, index] += centres[0] * alone[term[1]] + centres[1] * alone[term[0]]
    return replace(basis, loadings=loadings)


def design_notes(terms: tuple[Term, ...], data: Dataset) -> list[str]:
    columns = data.schema.columns
    levels: dict[int, set[int]] = {}
    fills = {}
    for factor in (factor for term in terms for factor in term):
        if isinstance(factor, OneOf) and not columns[factor.column].word:
            levels.setdefault(factor.column, set()).update(factor.levels)
        elif isinstance(factor, Value) and np.isnan(data.matrix[factor.column]).any():
            fills[factor.column] = factor.fill
    references = []
    for index, with_terms in levels.items():
        cells = data.matrix[index]
        rest = sorted(set(np.unique(cells[~np.isnan(cells)]).astype(int).tolist()) - with_terms)
        if rest:
            level = columns[index].levels[rest[0]] if len(rest) == 1 else f"its {len(rest):,} rarest levels together"
            references.append(f"{columns[index].name} = {level}")
    notes = [f"Reference levels: {printable('; '.join(references))}."] if references else []

    used = sorted({factor.column for term in terms for factor in term})
    if n_incomplete := int(np.isnan(data.matrix[used]).any(axis=0).sum()):
        filled = [f"{amount(columns[index], fill)} for {columns[index].name}" for index, fill in fills.items()]
        notes.append(
            f"Kept {counted(n_incomplete, 'row')} with blanks, which R would drop. An is.na term is what a blank adds"
            + (f", with the blank counted as {named(filled)}." if filled else ".")
        )
    if dates := [columns[index].name for index in used if columns[index].kind == "date"]:
        notes.append(f"Measured in days since 1970: {named(dates)}.")
    asked = {index for term in data.terms or () for index in term if columns[index].is_usable}
    if idle := sorted(asked - data.hidden - set(data.usable.tolist())):
        notes.append(f"Left out as the same in every row: {named([columns[index].name for index in idle])}.")
    return notes
