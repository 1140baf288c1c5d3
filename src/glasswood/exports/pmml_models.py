"""Each readable form as the PMML element that is meant for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from glasswood.answers.contributions import PAIR_JOINT, typical_case
from glasswood.answers.paths import ending
from glasswood.exports.blocks import BlockWriter, Figures
from glasswood.exports.builder import meets
from glasswood.exports.expressions import Call, Program, among, branches, call, chain, first, identifier
from glasswood.exports.pmml_expressions import Elements, data_type, element, typed
from glasswood.models.additive import Additive
from glasswood.models.blocks import card_of, direction
from glasswood.models.factors import Factor, Value
from glasswood.models.model import Model
from glasswood.models.routes import COLUMN, LEAF
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree

MOST_REASON_CODES = 4
"""Lenders seldom give more."""
DEEPEST_NESTING = 50
"""XML parsers limit depth, so a deeper tree is written with one level, of whole paths."""


@dataclass(frozen=True)
class Native:
    model: Element
    """As yet without its schema and outputs."""
    result: str | None
    """The program's named value that it gives, if any."""
    outputs: list[Element]
    reads: list[Any]
    """The expressions within it."""
    target: Element | None = None
    """The outcome's field, if the element's own answer is the whole model's."""


def native_models(model: Model, program: Program, writer: Elements, target: str) -> list[Native]:
    form = model.learned
    if isinstance(form, Additive) and form.terms:
        write = _scorecard if form.point else _regression
        return [write(model.without_rules, form, score, program, writer) for score in range(len(form.intercept))]
    return [_Choice(model, program, writer, target).native()]


def _predicted(writer: Elements, result: str, **attributes: Any) -> Element:
    return element(
        "OutputField", **writer.declared(result), feature="predictedValue", isFinalResult=False, **attributes
    )


def _scorecard(model: Model, form: Additive, score: int, program: Program, writer: Elements) -> Native:
    """PMML's reason codes are the blocks that fall furthest below a typical case's points."""
    card = card_of(model, form)
    blocks = BlockWriter(program, model, Figures())
    typical = typical_case(model)
    reads = [blocks.points(block, score) for block in card.parts]
    characteristics = []
    for block, points in zip(card.parts, reads, strict=True):
        title = PAIR_JOINT.join(model.schema.columns[index].name for index in block.columns)
        attributes = (_attribute(writer, tests, value) for tests, value in _flattened(points))
        baseline = float(block.points[block.places(typical)][0, score])
        characteristics.append(
            element("Characteristic", *attributes, name=title, reasonCode=title, baselineScore=baseline)
        )
    scorecard = element(
        "Scorecard",
        element("Characteristics", *characteristics),
        functionName="regression",
        initialScore=float(card.start[score]),
        useReasonCodes=True,
        reasonCodeAlgorithm="pointsBelow",
    )
    outputs = [_predicted(writer, f"sum{score}")]
    if len(card.start) == 1:
        for rank in range(1, min(len(card.parts), MOST_REASON_CODES) + 1):
            name = writer.unused_name(f"reason_code_{rank}")
            outputs.append(element("OutputField", name=name, **typed("string"), feature="reasonCode", rank=rank))
    return Native(scorecard, f"sum{score}", outputs, reads)


def _flattened(points: Any) -> Iterator[tuple[list[Any], Any]]:
    """A choice within a choice as one list, in which the first row whose tests all hold applies."""
    if not (isinstance(points, Call) and points.name in ("first", "rows")):
        yield [], points
        return
    tested, otherwise = branches(points)
    for test, value in tested:
        for tests, own in _flattened(value):
            yield [test, *tests], own
    yield from _flattened(otherwise)


def _attribute(writer: Elements, tests: list[Any], points: Any) -> Element:
    predicate = writer.predicate(chain("and", tests, True))
    if isinstance(points, Call):
        return element("Attribute", predicate, element("ComplexPartialScore", writer.value(points)))
    return element("Attribute", predicate, partialScore=points)


def _regression(model: Model, form: Additive, score: int, program: Program, writer: Elements) -> Native:
    sign = direction(model, form)
    reads = []
    predictors = []
    for number, (term, weight) in enumerate(zip(form.terms, form.weights[:, score].tolist(), strict=True), 1):
        name = identifier(f"term{number}", " ".join(model.schema.columns[each.column].name for each in term))
        reads.append(program.name(name, chain("*", (_factor(each, program) for each in term), 1)))
        predictors.append(element("NumericPredictor", name=writer.field(reads[-1]), coefficient=sign * weight))
    table = element("RegressionTable", *predictors, intercept=sign * float(form.intercept[score]))
    regression = element("RegressionModel", table, functionName="regression")
    return Native(regression, f"sum{score}", [_predicted(writer, f"sum{score}")], reads)


def _factor(factor: Factor, program: Program) -> Any:
    if not isinstance(factor, Value):
        return first([(meets(factor, program.cells), 1)], 0)
    cell = program.cells[factor.column]
    held = first([(call("is_blank", cell), factor.fill)], cell)
    for function, bound in [("max", factor.low), ("min", factor.high)]:
        if bound is not None:
            held = call(function, held, bound)
    amount = call("/", call("-", held, factor.centre), factor.per)
    return first([(among(cell, factor.codes), 0)], amount) if factor.codes else amount


class _Choice:
    """A tree or a rule list, which finds a case's place. A model that reads nothing is a tree of one leaf."""

    def __init__(self, model: Model, program: Program, writer: Elements, target: str) -> None:
        self._form = model.learned
        self._model = model.without_rules
        self._program = program
        self._writer = writer
        self._target = target
        self._reads: list[Any] = []
        has_sums = isinstance(self._form, Tree) and self._form.leaf_models
        # Otherwise it answers with the place's number, so that no reader takes a leaf's answer for the model's.
        self._is_whole = not model.overrides and not has_sums
        self._has_classes = self._is_whole and not model.target.is_numeric

    def native(self) -> Native:
        function = "classification" if self._has_classes else "regression"
        if isinstance(self._form, RuleList):
            choice = element("RuleSetModel", self._rule_set(self._form), functionName="classification")
        else:
            choice = element("TreeModel", self._root(), functionName=function)
        target = self._target_field()
        own: dict[str, Any] = {key: target.get(key) for key in ("optype", "dataType")}
        name = self._writer.unused_name(f"predicted_{target.get('name')}")
        outputs = [element("OutputField", name=name, **own, feature="predictedValue", isFinalResult=self._is_whole)]
        if self._is_whole and isinstance(self._form, RuleList):
            # PMML4S does not tell which rule applied, so the place is worked out beside the rules.
            return Native(choice, None, outputs, self._reads, target)
        if self._is_whole:
            name = self._writer.unused_name("place_id")
            outputs.append(
                element("OutputField", name=name, **typed("string"), feature="entityId", isFinalResult=False)
            )
        as_number = self._writer.value(call("parse", call("column", name)))
        declared = self._writer.declared("place")
        outputs.append(element("OutputField", as_number, **declared, feature="transformedValue", isFinalResult=False))
        return Native(choice, "place", outputs, self._reads, target)

    def _target_field(self) -> Element:
        if not self._is_whole:
            kind = "string" if isinstance(self._form, RuleList) else "double"
            return element("DataField", name=self._writer.unused_name("place_number"), **typed(kind))
        classes = self._model.target.classes
        if not classes:
            return element("DataField", name=self._target, **typed("double"))
        values = (element("Value", value=label) for label in classes)
        kind = "integer" if type(classes[0]) is int else data_type(classes[0])
        return element("DataField", *values, name=self._target, optype="categorical", dataType=kind)

    def _predicate(self, test: Any) -> Element:
        self._reads.append(test)
        return self._writer.predicate(test)

    def _answering(self, tag: str, place: int, test: Any) -> Element:
        made = element(tag, self._predicate(test), id=place, score=place)
        if not self._is_whole:
            return made
        own = ending(self._model, place)
        assert own.values is not None
        outputs = self._model.settled(own.values[None])
        made = element(tag, *made, id=place, score=self._model.answers(outputs).tolist()[0])
        for label, share in zip(self._model.target.classes, outputs[0].tolist(), strict=False):
            made.append(
                element("ScoreDistribution", value=label, recordCount=share * (own.cases or 1), probability=share)
            )
        return made

    def _rule_set(self, form: RuleList) -> Element:
        tests = (chain("and", (meets(each, self._program.cells) for each in rule), True) for rule in form.rules)
        rules = (self._answering("SimpleRule", place, test) for place, test in enumerate(tests))
        return element("RuleSet", element("RuleSelectionMethod", criterion="firstHit"), *rules)

    def _root(self) -> Element:
        form = self._form
        if not isinstance(form, Tree):
            return self._answering("Node", 0, True)
        depths = [0]
        for parent in form.routes.parents.tolist()[1:]:
            depths.append(depths[parent] + 1)
        return self._nested(form) if max(depths) <= DEEPEST_NESTING else self._flat()

    def _flat(self) -> Element:
        paths, last = branches(self._program.value_of(self._program.named("place")))
        leaves = (self._answering("Node", place, test) for test, place in [*paths, (True, last)])
        return element("Node", element("True"), *leaves, id=0)

    def _nested(self, form: Tree) -> Element:
        is_leaf = form.routes.nodes[:, COLUMN] == LEAF
        nodes: list[Element] = []
        for node, parent in enumerate(form.routes.parents.tolist()):
            test = self._branch_test(form, parent, node - form.routes.children(parent).start) if node else True
            if is_leaf[node]:
                nodes.append(self._answering("Node", node, test))
            else:
                nodes.append(element("Node", self._predicate(test), id=node))
            if node:
                nodes[parent].append(nodes[node])
        return nodes[0]

    def _branch_test(self, form: Tree, parent: int, branch: int) -> Any:
        if parent not in form.scores:
            return meets(form.routes.condition(parent, branch), self._program.cells)
        score = self._program.named(f"test{parent}")
        return call(">" if branch else "<=", score, float(form.routes.thresholds[parent]))
