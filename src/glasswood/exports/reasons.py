"""Reason codes: the names of what `glasswood.reasons` would give, ranked by the same arithmetic."""

from collections.abc import Mapping
from typing import Any

from glasswood.answers.contributions import Ledger, item_order
from glasswood.exports.expressions import Call, Program, among, array, call, chain, first, pick, short

MOST_RANKED = 100
"""Without sorting each pair is compared, so the code grows with the square of this."""


def ranked_names(ledgers: Mapping[int, Ledger]) -> dict[tuple[int, ...], str]:
    """Each possible reason's columns and code, in the order that breaks ties."""
    names = {item.columns: item.name for ledger in ledgers.values() for item in ledger.items}
    return {columns: names[columns] for columns in sorted(names, key=item_order)}


def merit(ledger: Ledger, place: int, points: list[Any], decided: Any) -> Call:
    """As `Ledger.merits`, for the item at this place, from its points in each column."""
    leads = []
    for own, typical, pointers in zip(points, ledger.typical[place].tolist(), ledger.pointers.T.tolist(), strict=True):
        pointers = list(map(short, pointers))
        pointer = pointers[0] if len(set(pointers)) == 1 else pick(decided, list(enumerate(pointers))[1:], pointers[0])
        leads.append(call("*", call("-", own, short(typical)) if typical else own, pointer))
    lead = call("float", chain("+", leads, 0))
    if ledger.counts_either_way:
        lead = call("abs", lead)
    return call("floor", call("+", call("/", lead, ledger.grain), 0.5))


def codes_by_sorting(program: Program, names: list[str], merits: list[Call], count: int) -> list[Any]:
    """The names of the greatest merits, or '' for one that speaks against the answer. Of two that tie, the earlier."""
    ranked = program.name("ranked", call("ranked", array(merits), array(names), count))
    return [call("item", ranked, rank) if rank < len(names) else "" for rank in range(count)]


def codes_by_counting(program: Program, names: list[str], merits: list[Call], count: int) -> list[Any]:
    """The same, in a language that cannot sort."""
    ranks = [program.name(f"rank{at + 1}", _rank(at, merits)) for at in range(len(merits))]
    return [_code_at(rank, names, merits, ranks) for rank in range(count)]


def _rank(place: int, merits: list[Call]) -> Any:
    """How many come before this one. Of two that tie, the earlier does."""
    own = merits[place]
    ahead = [call("<=", own, earlier) for earlier in merits[:place]]
    ahead += [call(">", later, own) for later in merits[place + 1 :]]
    return chain("+", (first([(each, 1)], 0) for each in ahead), 0)


def _code_at(wanted: int, names: list[str], merits: list[Call], ranks: list[Call]) -> Any:
    """The name with this rank, unless it speaks against the answer."""
    tests = (call("and", among(own, [wanted]), call(">", each, 0)) for each, own in zip(merits, ranks, strict=True))
    return first(zip(tests, names, strict=True), "")
