"""The sums and factors within a readable form."""

from glasswood.models.additive import Additive
from glasswood.models.base import Form
from glasswood.models.factors import Factor
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree


def sums_of(form: Form) -> list[Additive]:
    """Those with a term."""
    parts = [*form.leaf_models.values(), *form.scores.values()] if isinstance(form, Tree) else [form]
    return [part for part in parts if isinstance(part, Additive) and part.terms]


def factors_of(form: Form) -> list[Factor]:
    """Of its rules and sums; a tree's tests are not factors."""
    terms = form.rules if isinstance(form, RuleList) else [term for total in sums_of(form) for term in total.terms]
    return [factor for term in terms for factor in term]
