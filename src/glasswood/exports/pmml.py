"""A model as a PMML 4.4 document.

The card, the sum, the tree or the rules are PMML's own elements. What they read is worked out before them, as derived
fields, and what follows from them, as output fields, from the same expressions as in every other export.
"""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

from glasswood.data.codes import is_numeral
from glasswood.data.encoding import LARGEST_NUMBER, PLACEHOLDERS
from glasswood.exports.builder import build
from glasswood.exports.expressions import Call, Program, call, distinct_names, names_in
from glasswood.exports.language import PRECOMPUTED_NOTE
from glasswood.exports.pmml_expressions import Elements, element, own_functions, typed
from glasswood.exports.pmml_models import Native, native_models
from glasswood.exports.reading import decoded, read_from_text, time_by_pattern
from glasswood.models.cells import CellRule
from glasswood.models.model import Model
from glasswood.version import __version__

NAMESPACE = "http://www.dmg.org/PMML-4_4"
_CONSTANT_TEXT = re.compile(r"(?<=>)[^<>\r]+(?=</Constant>)")


def pmml(model: Model, n_reasons: int | None) -> str:
    program = build(model, n_reasons, _read)
    columns = {rule.column.name: "double" if _is_plain(rule) else "string" for rule in model.cell_rules.values()}
    columns |= dict.fromkeys(program.precomputed, "double")
    answers = distinct_names(program.outputs, columns)
    [target] = distinct_names([model.target.name], [*columns, *answers])
    writer = Elements(program, [*columns, *answers, target])
    natives = native_models(model, program, writer, target)

    before, after = _steps(program, natives)
    derived = [element("DerivedField", writer.value(value), **writer.declared(name)) for name, value in before]
    outputs = [_output(writer, value, **writer.declared(name), isFinalResult=False) for name, value in after]
    for name, value in zip(answers, program.outputs.values(), strict=True):
        outputs.append(_output(writer, value, name=name, **typed(writer.type_of(value))))

    fields = [_data_field(name, kind) for name, kind in columns.items()]
    fields += [each.target for each in natives if each.target is not None]
    notes = [*PRECOMPUTED_NOTE, *program.precomputed] if program.precomputed else []
    header = element(
        "Header",
        element("Application", name="Glasswood", version=__version__),
        *(element("Annotation", text=note) for note in notes),
        description=f"The {program.title}",
    )
    document = element(
        "PMML",
        header,
        element("DataDictionary", *fields),
        element("TransformationDictionary", *own_functions(), *derived),
        _joined(natives, list(columns), outputs),
        xmlns=NAMESPACE,
        version="4.4",
    )
    indent(document, " ")
    text = _CONSTANT_TEXT.sub(_in_one_piece, tostring(document, "unicode"))
    text = text.replace("\r", "&#13;")  # A parser would turn it into a line feed.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _in_one_piece(constant: re.Match[str]) -> str:
    """A parser may hand over plain text in pieces, of which PMML4S keeps only the last: 35000 could become 00."""
    return f"<![CDATA[{unescape(constant[0])}]]>"


def _is_plain(rule: CellRule) -> bool:
    """Whether it is a number that no word stands for."""
    return rule.column.kind == "number" and all(map(is_numeral, rule.spellings))


def _read(program: Program, index: int, rule: CellRule) -> Any:
    if _is_plain(rule):
        return decoded(call("float", call("column", rule.column.name)), rule)
    return (time_by_pattern if rule.column.kind == "date" else read_from_text)(program, index, rule)


def _data_field(name: str, kind: str) -> Element:
    field = element("DataField", name=name, **typed(kind))
    if kind == "double":
        field.append(
            element("Interval", closure="closedClosed", leftMargin=-LARGEST_NUMBER, rightMargin=LARGEST_NUMBER)
        )
        blanks = ["", "NaN", "NA", "N/A", "NULL", *sorted(PLACEHOLDERS)]
        field.extend(element("Value", value=word, property="missing") for word in blanks)
    return field


def _steps(program: Program, natives: list[Native]) -> tuple[list[tuple[str, Any]], list[tuple[str, Any]]]:
    """The named values in use that come before the native models' results, and those that follow from them."""
    results = {each.result for each in natives if each.result}
    read = [value for each in natives for value in each.reads]
    needed = program.needed([*program.outputs.values(), *program.cells.values(), *read], results)
    later = set(results)
    before = []
    after = []
    for name, value in program.steps:
        if name not in needed or name in results:
            continue
        if later.isdisjoint(names_in(value)):
            before.append((name, value))
        else:
            later.add(name)
            after.append((name, value))
    return before, after


def _output(writer: Elements, value: Call, **attributes: Any) -> Element:
    return element("OutputField", writer.value(value), **attributes, feature="transformedValue")


def _joined(natives: list[Native], columns: list[str], outputs: list[Element]) -> Element:
    """A native model gives one total, so a card with several columns of points is a chain of them."""
    if len(natives) == 1:
        return _completed(natives[0], columns, outputs)
    *earlier, last = natives
    totals = [each.outputs[0].attrib["name"] for each in earlier]
    # The last gives the answers, since PMML4S misreads a link's result in the outputs of the whole chain.
    links = [*(_completed(each, columns, []) for each in earlier), _completed(last, columns + totals, outputs)]
    segments = [element("Segment", element("True"), link, id=number) for number, link in enumerate(links, 1)]
    return element(
        "MiningModel",
        element("MiningSchema", *_inputs(columns)),
        element("Segmentation", *segments, multipleModelMethod="modelChain"),
        functionName="regression",
    )


def _completed(native: Native, columns: list[str], outputs: list[Element]) -> Element:
    schema = element("MiningSchema", *_inputs(columns))
    if native.target is not None:
        schema.append(element("MiningField", name=native.target.get("name"), usageType="target"))
    native.model[:0] = [schema, element("Output", *native.outputs, *outputs)]
    return native.model


def _inputs(columns: list[str]) -> Iterator[Element]:
    return (element("MiningField", name=name) for name in columns)
