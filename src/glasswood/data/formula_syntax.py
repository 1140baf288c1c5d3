"""The text of a formula as terms. formulaic parses it, calls are matched against a closed list, and nothing is run."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from glasswood.errors import GlasswoodError

MOST_INTERACTIONS = 5000
HIGHEST_POWER = 10
TRANSFORMS = "log, log2, log10, log1p, sqrt, I(x^2), I(1/x), poly(x, 2), factor, year, month, weekday and sentiment"

_NAME = r"(`[^`]+`|(?![\d.]+(?![\w.]))[\w.]+)"
_NUMBER = r"(\d++\.?\d*+|\.\d++)"
_FIXED: dict[str, tuple[str, float | None]] = {
    **{how: (how, None) for how in ("log", "log1p", "year", "month", "weekday", "sentiment")},
    **dict.fromkeys(("C", "factor", "as.factor"), ("factor", None)),
    "log2": ("log", 2.0),
    "log10": ("log", 10.0),
    "sqrt": ("power", 0.5),
}


class Variable(NamedTuple):
    """A column, perhaps transformed. `how` is a way of deriving a column, or "factor" or "poly"."""

    source: str
    how: str | None = None
    argument: float | None = None


Product = tuple[Variable, ...]
_Terms = dict[frozenset[Variable], Product]
"""An ordered set in which a:b and b:a are one term."""


@dataclass(frozen=True)
class Syntax:
    target: Variable
    terms: tuple[Product, ...]
    """Main effects, then interactions, each in the order written."""
    named: tuple[str, ...]
    """The columns that the right side spells out."""
    removed: frozenset[str]
    """Those of them that it spells out only to take terms away."""


def read_syntax(text: str, columns: Sequence[str]) -> Syntax:
    """`columns` are what a dot stands for, less the target."""
    left, right = _sides(text)
    targets = [] if hasattr(left, "operator") else [_variable(left)]
    if not targets or targets[0].how not in (None, "factor", "log", "log1p", "power"):
        raise GlasswoodError("The left of ~ takes one column, or its log, power or factor, such as y or log(y).")
    expansion = _Expansion([name for name in columns if name != targets[0].source])
    try:
        terms = sorted(expansion.terms(right).values(), key=len)
    except RecursionError:
        raise GlasswoodError("The formula is nested too deeply. Write it as a sum of terms.") from None
    if not expansion.intercept:
        raise GlasswoodError("Every model has an intercept, so a formula cannot remove it. Take out the - 1 or + 0.")
    if terms and len(terms[-1]) > 2:
        raise GlasswoodError(
            f"The formula has the interaction {':'.join(each.source for each in terms[-1])!r}, but an interaction may "
            "join only two columns. For every pair, write (a + b + c)^2."
        )
    removed = frozenset(name for name, added in expansion.named.items() if not added)
    # R names an interaction by its columns in the order of their first mention.
    ordered = tuple(tuple(sorted(term, key=expansion.order.__getitem__)) for term in terms)
    return Syntax(targets[0], ordered, tuple(expansion.named), removed)


def _sides(text: str) -> Sequence[Any]:
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultOperatorResolver
    from formulaic.parser.algos import tokenize, tokens_to_ast

    example = 'Write one such as "y ~ x + z", with `backquotes` around a name that holds spaces or signs.'
    if not isinstance(text, str):
        raise GlasswoodError(f"A formula is text, not {type(text).__name__}. {example}")
    try:
        tree: Any = tokens_to_ast(tokenize(text), DefaultOperatorResolver())
    except (FormulaicError, AttributeError) as error:  # formulaic trips over an operator after some misplaced brackets.
        cause = str(error).partition("\n")[0] if isinstance(error, FormulaicError) else "A bracket is misplaced."
        raise GlasswoodError(f"The formula {text!r} cannot be read. {cause} {example}") from None
    if _symbol(tree) != "~" or len(tree.args) != 2:
        raise GlasswoodError(f"The formula {text!r} needs a target, then ~, then the columns to use. {example}")
    return tree.args


def _symbol(node: Any) -> str | None:
    return node.operator.symbol if hasattr(node, "operator") else None


def _literal(node: Any) -> str | None:
    return node.token if _symbol(node) is None and node.kind.value == "value" else None


class _Expansion:
    """The algebra of terms. formulaic's own copies every term at each + and puts no limit on a product."""

    def __init__(self, everything: list[str]) -> None:
        self.everything = everything
        self.named: dict[str, bool] = {}
        self.order: dict[Variable, int] = {}
        self.adding = True
        self.intercept = True

    def terms(self, node: Any) -> _Terms:
        steps = []
        while _symbol(node) in ("+", "-"):
            steps.append((_symbol(node), node.args[-1]))
            node = node.args[0] if len(node.args) == 2 else None
        terms = {} if node is None else self._operand(node)
        for sign, operand in reversed(steps):
            if _literal(operand) in ("0", "1"):
                self.intercept = (sign == "+") == (_literal(operand) == "1")
            elif sign == "+":
                terms |= {key: term for key, term in self.terms(operand).items() if key not in terms}
            else:
                adding = self.adding
                self.adding = False
                for key in self.terms(operand):
                    terms.pop(key, None)
                self.adding = adding
        return terms

    def _operand(self, node: Any) -> _Terms:
        symbol = _symbol(node)
        if _literal(node) in ("0", "1"):
            self.intercept = _literal(node) == "1"
            return {}
        if _literal(node) == ".":
            return self._singles(map(Variable, self.everything))
        if symbol is None:
            variable = _variable(node)
            self.named[variable.source] = self.adding or self.named.get(variable.source, False)
            return self._singles([variable])
        if symbol in ("^", "**"):
            return self._power(*node.args)
        if symbol not in (":", "*"):
            remedy = "For b within a, write a + a:b. For a ratio, add it to the table as a column."
            if symbol in ("|", "~"):
                remedy = "For rows that belong together, name a group: --group (Python: group=)."
            raise GlasswoodError(f"A formula takes the operators + - : * and ^, but not {symbol!r}. {remedy}")
        left, right = map(self.terms, node.args)
        if any(_literal(each) in ("0", "1") for each in node.args):
            raise GlasswoodError(f"In a formula, {symbol} joins columns, not numbers. Take out the number.")
        products = _products(left, right)
        return products if symbol == ":" else _unique([*left.values(), *right.values(), *products.values()])

    def _singles(self, variables: Iterable[Variable]) -> _Terms:
        terms = _unique((variable,) for variable in variables)
        for (variable,) in terms.values():
            self.order.setdefault(variable, len(self.order))
        return terms

    def _power(self, base: Any, exponent: Any) -> _Terms:
        order = _literal(exponent) or ""
        if not re.fullmatch("[1-9]", order):
            raise GlasswoodError("In a formula, ^ takes a whole number from 1 to 9, as in (a + b + c)^2.")
        terms = single = self.terms(base)
        if len(single) == 1 and order != "1":  # R reads x^2 as x, which nobody means.
            name = next(iter(single.values()))[0].source
            raise GlasswoodError(f"In a formula, ^ crosses terms. For a power of {name!r}, write I({name}^{order}).")
        for _ in range(int(order) - 1):
            terms = _products(terms, single)
        return terms


def _unique(products: Iterable[Product]) -> _Terms:
    terms: _Terms = {}
    for product in products:
        terms.setdefault(frozenset(product), product)
    return terms


def _products(left: _Terms, right: _Terms) -> _Terms:
    if len(left) * len(right) > 2 * MOST_INTERACTIONS:  # A square meets each pair twice.
        raise GlasswoodError(
            f"The formula crosses {len(left):,} terms with {len(right):,}; the limit is {2 * MOST_INTERACTIONS:,} "
            "products. Name the pairs that matter, or use a method that finds its own, such as lmt or boosting."
        )
    return _unique(tuple(dict.fromkeys(first + second)) for first in left.values() for second in right.values())


def _variable(token: Any) -> Variable:
    text = token.token
    if token.kind.value == "name":
        return Variable(text)
    if token.kind.value == "value":
        raise GlasswoodError(f"The formula holds {text!r} where a column belongs. Put a column's name in `backquotes`.")
    function, _, rest = text.partition("(")
    inner = rest[:-1].strip() if rest.endswith(")") else ""

    def read(pattern: str) -> tuple[str, ...]:
        """The column and any numbers, where the arguments fit a pattern whose spaces are optional."""
        found = re.fullmatch(pattern.replace(" ", r"\s*+"), inner)
        return (found[1].strip("`"), *found.groups()[1:]) if found else ()

    if function in _FIXED and (found := read(_NAME)):
        return Variable(found[0], *_FIXED[function])
    if function == "log" and (found := read(rf"{_NAME} \+ 1") or read(rf"1 \+ {_NAME}")):
        return Variable(found[0], "log1p")
    if function == "log" and (found := read(rf"{_NAME} , (?:base = )?(2|10)")):
        return Variable(found[0], "log", float(found[1]))
    if function == "I" and (found := read(_NAME)):
        return Variable(found[0])
    if function == "I" and (found := read(rf"1 / {_NAME}")):
        return Variable(found[0], "power", -1.0)
    if function == "I" and (found := read(rf"{_NAME} (?:\^|\*\*) (\()? (-?) {_NUMBER} (?(2)\))")):
        return _powered(text, found[0], "power", float(found[2] + found[3]))
    if function == "poly" and (found := read(rf"{_NAME} , (?:degree = )?(\d+)(?: , raw = (?:TRUE|True|T))?")):
        return _powered(text, found[0], "poly", float(found[1]))
    _refuse_call(text)


def _powered(text: str, source: str, how: str, exponent: float) -> Variable:
    if not 0 < abs(exponent) <= HIGHEST_POWER:
        raise GlasswoodError(
            f"The power in {text!r} is {exponent:g}. Give one other than 0, of at most {HIGHEST_POWER}."
        )
    return Variable(source) if exponent == 1 else Variable(source, how, exponent)


def _refuse_call(text: str) -> NoReturn:
    raise GlasswoodError(
        f"A formula cannot compute {text!r}. Its transforms each take one column: {TRANSFORMS}. "
        "Write a product as a:b, put a name that holds spaces or signs in `backquotes`, "
        "and add anything else to the table as a column."
    )
