"""Expressions as PMML's elements: as values to work out, or as the predicates of a card's row, a branch or a rule."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

from glasswood.errors import GlasswoodError
from glasswood.exports.expressions import Call, Program, among, branches, call, distinct_names, first
from glasswood.models.cell_reading import NUMBER

LONGEST_CHAIN_OF_CHOICES = 8
"""Each choice nests the next, and parsers limit depth, so a longer run is halved."""
_COMPARISONS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual", "=": "equal"}
_LISTS = {"in": "isIn", "not_in": "isNotIn"}
_BLANKS = {"is_blank": "isMissing", "is_known": "isNotMissing"}
_FUNCTIONS = {
    **_COMPARISONS,
    **_LISTS,
    **_BLANKS,
    "at_most": "lessOrEqual",
    "+": "sum",
    "*": "product",
    "log": "ln",
    "power": "pow",
    "floor": "whole_part",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_CDATA = re.compile(r"(\r|(?<=\]\])>)")
"""A constant is written as CDATA, so each of these needs a constant of its own."""
_TEXT_OPERATIONS = ("text", "tidy", "fold")


def element(tag: str, *children: Element, text: str | None = None, **attributes: Any) -> Element:
    made = Element(tag, {name: _held(spelt(value)) for name, value in attributes.items()})
    made.extend(children)
    made.text = text and _held(text)
    return made


def _held(text: str) -> str:
    if _NOT_IN_XML.search(text):
        raise GlasswoodError(
            f"PMML cannot hold the control character in {text!r}. Clean the data, or export as Python."
        )
    return text


def spelt(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def data_type(value: Any) -> str:
    """Of a literal. Integers would divide without a remainder, and overflow."""
    return {str: "string", bool: "boolean"}.get(type(value), "double")


def typed(kind: str) -> dict[str, str]:
    return {"optype": "continuous" if kind == "double" else "categorical", "dataType": kind}


def own_functions() -> list[Element]:
    """The built-in floor gives an integer, which may have only 32 bits."""
    value = element("FieldRef", field="value")
    remainder = element("Apply", value, element("Constant", text="1", dataType="double"), function="modulo")
    whole_part = element("Apply", value, remainder, function="-")
    number = element("ParameterField", name="value", **typed("double"))
    text = element("ParameterField", name="value", **typed("string"))
    return [
        element("DefineFunction", number, whole_part, name="whole_part", **typed("double")),
        element("DefineFunction", text, value, name="as_number", **typed("double")),
    ]


class Elements:
    def __init__(self, program: Program, taken: Sequence[str]) -> None:
        """`taken` are the names of the user's columns and of the answers."""
        self._program = program
        self._taken = list(taken)
        self._names: dict[str, str] = {}
        self._may_be_blank = set(program.cells.values())

    def unused_name(self, name: str) -> str:
        if name not in self._names:
            [self._names[name]] = distinct_names([name], self._taken)
        return self._names[name]

    def declared(self, name: str) -> dict[str, str]:
        """The attributes of a named value's field."""
        return {"name": self.unused_name(name), **typed(self.type_of(self._program.named(name)))}

    def type_of(self, value: Any) -> str:
        if not isinstance(value, Call):
            return data_type(value)
        if value.name == "name":
            return self.type_of(self._program.value_of(value))
        if value.name == "column":
            return "string"  # A column of numbers stands within a "float".
        if value.name in ("exact", "pick"):
            return self.type_of(value.arguments[-1])
        if value.name in ("first", "rows"):
            return self.type_of(branches(value)[1])
        return "string" if value.name in _TEXT_OPERATIONS else "double"

    def field(self, value: Call) -> str:
        return self.unused_name(value.arguments[0]) if value.name == "name" else value.arguments[0]

    def value(self, value: Any) -> Element:
        if isinstance(value, str) and len(pieces := list(filter(None, _NOT_IN_CDATA.split(value)))) > 1:
            return self._apply("concat", *pieces)
        if not isinstance(value, Call):
            return element("Constant", text=spelt(value), dataType=data_type(value))
        name, arguments = value
        match name:
            case "name" | "column":
                return element("FieldRef", field=self.field(value))
            case "blank":
                return element("Constant", dataType="double", missing=True)
            case "float" | "exact":
                return self.value(arguments[0])
            case "first" | "rows":
                return self._first(*branches(value))
            case "pick":
                return self.value(_halved(*arguments))
            case "fold":
                return self._apply("lowercase", call("trimBlanks", call("replace", arguments[0], r"[\s\p{Z}]+", " ")))
            case "tidy":
                return self._apply("lowercase", call("trimBlanks", arguments[0]))
            case "number":
                return self.value(call("parse", arguments[1]))
            case "parse":
                return self._apply("+", call("as_number", arguments[0]), 0)  # PMML4S converts only for arithmetic.
            case "stop":
                # A failed conversion may just be missing. A malformed pattern is an error, whose message shows it.
                # The pattern is sound for a sound cell, since PMML4S also works out the branch that it does not take.
                message, cell, is_sound = arguments
                pattern = first([(is_sound, ".")], call("concat", "* ", message, cell))
                return self._apply("if", call("matches", ".", pattern), 0, 0)
            case "text":
                return self._apply("if", call("is_blank", arguments[0]), "", arguments[0])
            case "is_numeral":
                return self._apply("matches", arguments[0], f"^{NUMBER.pattern}$")
            case "in" if "" in arguments[1].arguments:
                # PMML4S takes an empty constant for a missing one, which equals nothing.
                key = arguments[0]
                others = [own for own in arguments[1].arguments if own != ""]
                tests = [call("is_blank", key), call("matches", key, "^$")]
                return self._apply("or", *tests, *([among(key, others)] if others else []))
            case "in" | "not_in":
                arguments = (arguments[0], *arguments[1].arguments)
        applied = self._apply(_FUNCTIONS.get(name, name), *arguments)
        if name in _COMPARISONS or name in _LISTS:
            for operand in arguments:
                # A comparison with a blank would be blank itself, and so would all that follows from it.
                if isinstance(operand, Call) and (operand.name == "column" or operand in self._may_be_blank):
                    is_blank = self._apply("isMissing", operand)
                    return element("Apply", is_blank, self.value(False), applied, function="if")
        return applied

    def _apply(self, function: str, *arguments: Any) -> Element:
        return element("Apply", *map(self.value, arguments), function=function)

    def _first(self, choices: Sequence[tuple[Any, Any]], otherwise: Any) -> Element:
        (test, value), *others = choices
        if len(choices) > LONGEST_CHAIN_OF_CHOICES:
            early = choices[: len(choices) // 2]
            test = call("or", *(own for own, _ in early))
            value = first(early[:-1], early[-1][1])
            others = list(choices[len(early) :])
        return self._apply("if", test, value, first(others, otherwise))

    def predicate(self, test: Any) -> Element:
        """Here a comparison with a blank is unknown, which picks no row, branch or rule."""
        if test is True:
            return element("True")
        name, arguments = test
        if name in ("and", "or"):
            return element("CompoundPredicate", *map(self.predicate, arguments), booleanOperator=name)
        field = self.field(arguments[0])
        if name in _BLANKS:
            return element("SimplePredicate", field=field, operator=_BLANKS[name])
        if name in _COMPARISONS:
            return element("SimplePredicate", field=field, operator=_COMPARISONS[name], value=arguments[1])
        # An Array has a syntax of its own, in which a backslash cannot always be written.
        operator, joint = ("equal", "or") if name == "in" else ("notEqual", "and")
        tests = [
            element("SimplePredicate", field=field, operator=operator, value=own) for own in arguments[1].arguments
        ]
        return element("CompoundPredicate", *tests, booleanOperator=joint) if len(tests) > 1 else tests[0]


def _halved(key: Any, choices: Sequence[tuple[Any, Any]], otherwise: Any) -> Any:
    keys_of: dict[Any, list[Any]] = {}
    for own, value in choices:
        keys_of.setdefault(value, []).append(own)
    return first(((among(key, keys), value) for value, keys in keys_of.items()), otherwise)
