"""A reader who has only a model's printed text, and applies it to one case."""

import math
import re
from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd

DAY = 86_400
NUMBER = r"[+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?"


def _number(text):
    return float(text.replace(",", ""))


def _amount(text, value, order):
    """The printed amount and the case's own, on one scale."""
    if isinstance(value, pd.Timestamp):
        return pd.Timestamp(text).timestamp() / DAY, value.timestamp() / DAY
    return (order.index(text), order.index(value)) if order else (_number(text), value)


def _cells(line):
    return re.split(r" {2,}", line.strip())


def _levels(text):
    return [quoted or plain for quoted, plain in re.findall(r'(?:"([^"]*)"|(.+?))(?:, | or |$)', text)]


class Reader:
    def __init__(self, text):
        _, *self.paragraphs, notes = text.split("\n\n")
        self.body = "\n".join(self.paragraphs)
        self.notes = " ".join(notes.split())
        self.orders = {name: levels.split(" < ") for name, levels in re.findall(r"Order of (\w+): (.*?)\.", self.notes)}
        listed = [re.fullmatch(r"(\S+) (.*?)(?: \(under (.*)\))?", each) for each in self._listed("A blank counts as")]
        self.blanks = {(found[1], found[3]): found[2] for found in listed}
        self.rounded = self._listed("with halves down")

    def _listed(self, opening):
        found = re.search(rf"{opening}: (.*?)\.( |$)", self.notes)
        return found[1].split("; ") if found else []

    def holds(self, condition, case):
        name, words = condition.split(" ", 1)
        value, words, if_blank = case[name], words.removesuffix(" *"), words.endswith(" *")
        if found := re.fullmatch(r"(mentions|does not mention) '(.*)'", words):
            said = " ".join(re.findall(r"\w+", "" if pd.isna(value) else value.lower()))
            return (f" {found[2]} " in f" {said} ") == (found[1] == "mentions")
        if words in ("is blank", "is not blank"):
            return pd.isna(value) == (words == "is blank")
        if pd.isna(value):
            return if_blank
        if found := re.fullmatch(r"(>|≤|after|up to) (.*)", words):
            cut, own = _amount(found[2], value, self.orders.get(name))
            return (own > cut) == (found[1] in (">", "after"))
        if words in ("is 0", "is 1") and "any amount over 0.5 counts as 1" in self.notes:
            return (value > 0.5) == (words == "is 1")
        if words.endswith(" or a new level") and str(value) not in self._listed(f"Levels of {name}"):
            return True
        negation, levels = re.fullmatch(r"is (not |none of )?(.*)", words).groups()
        return "anything else" in levels or (str(value) in re.split(", | or ", levels)) != bool(negation)

    def leaf(self, case):
        """The text after the arrow."""
        lines = [re.fullmatch(r"(.*?)[├└]─ (.*?)(?: → (.*))?", line).groups() for line in self.body.splitlines()]
        while True:
            branches = [place for place, line in enumerate(lines) if len(line[0]) == len(lines[0][0])]
            taken = [place for place in branches if self.holds(lines[place][1], case)]
            if not taken and "if no branch takes it, it goes as a blank" in self.notes:
                taken = [place for place in branches if lines[place][1].endswith(" *")]
            if answer := lines[taken[0]][2]:
                return answer
            lines = list(takewhile(lambda line, own=lines[0]: len(line[0]) > len(own[0]), lines[taken[0] + 1 :]))

    def total(self, case):
        """One for each score."""
        return sum(self.parts(case))

    def parts(self, case):
        """The start, then what each block and grid adds."""
        start, blocks = self._card
        parts = [start]
        for names, cells in blocks:
            sides = [list(dict.fromkeys(labels)) for labels in zip(*cells, strict=True)]
            shares = [
                self._shares(name, ", with ".join(names), labels, case[name])
                for name, labels in zip(names, sides, strict=True)
            ]
            counts = [math.prod(own.get(at, 0) for own, at in zip(shares, cell, strict=True)) for cell in cells]
            parts.append(np.array(counts, float) @ np.array(list(cells.values())))
        return parts

    @cached_property
    def _card(self):
        """The start, and each block's columns with its points by row labels."""
        heading, start, *_ = self.paragraphs[0].splitlines()
        headings = _cells(heading)
        n_scores = headings.index("cases") if "cases" in headings else len(headings)
        blocks = []
        for paragraph in self.paragraphs[1:]:
            lines = [line for line in paragraph.splitlines() if line != heading]
            if lines[0].startswith(("total ", "Cut points")) and not re.match(r"total +each", lines[0]):
                continue
            is_grid = ", with " in _cells(lines[0])[0] and len(lines) > 1 and re.match(r"  \S", lines[1])
            blocks += [self._grid(lines)] if is_grid else self._blocks(lines, n_scores)
        return np.array([_number(each) for each in _cells(start)[1 : 1 + n_scores]]), blocks

    def _grid(self, lines):
        title, *across = _cells(lines[0])
        cells = {}
        for line in lines[1:]:
            down, *own = _cells(line)
            for heading, cell in zip(across, own, strict=True):
                cells[down, heading] = [_number(cell.split()[0])]
        return title.split(", with "), cells

    def _blocks(self, lines, n_scores):
        blocks = []
        for line in lines:
            cells = _cells(line)
            if not line.startswith(" "):
                blocks.append((cells.pop(0).split(", with "), []))
            rows = blocks[-1][1]
            if len(cells) == 1:
                rows[-1][0] += f" {cells[0]}"
            elif cells:
                rows.append([cells[0], [_number(each) for each in cells[1 : 1 + n_scores]]])
        return [(names, {tuple(label.split(", with ")): own for label, own in rows}) for names, rows in blocks]

    def _shares(self, name, title, labels, value):
        """How many times each row counts."""
        if "mention" in labels[0]:
            return {label: self.holds(f"text {label}", {"text": value}) for label in labels}
        if pd.isna(value):
            stand_in = self.blanks.get((name, title), self.blanks.get((name, None)))
            if "blank" in labels or stand_in is None:
                return {"blank": 1}
            value = self._read(stand_in)
        if isinstance(value, str | bool | np.bool_):
            return {self._level_row(name, labels, str(value)): 1}
        for label in labels:
            if label.startswith("code ") and _number(label[5:]) == value:
                return {label: 1}
        if name == title and name in self._listed("the straight line through 0 and 1") and "1" in labels:
            return {"0": 1 - value, "1": value}
        rates = {label: self._rate(label, value) for label in labels if label.startswith("each ")}
        amounts = [label for label in labels if not label.startswith(("each ", "code ", "blank"))]
        return rates | self._amount_rows(amounts, math.ceil(value - 0.5) if name in self.rounded else value)

    def _read(self, text):
        if re.match(r"\d{4}-\d\d-", text):
            return pd.Timestamp(text)
        return _number(text) if re.fullmatch(NUMBER, text) else text.strip('"')

    def _level_row(self, name, labels, level):
        for label in labels:
            levels = _levels(label)
            if name in self.orders and " to " in label:
                first, last = map(self.orders[name].index, label.split(" to "))
                levels = self.orders[name][first : last + 1]
            if level in levels:
                return label
        return next((label for label in labels if label.endswith("any other")), None)

    def _rate(self, label, value):
        pattern = r"each (\S+?)(?: from (.*?))?(?:, counted down to (.*?))?(?:, counted up to (.*?))?(, squared)?"
        step, origin, low, high, squared = re.fullmatch(pattern, label).groups()
        origin, own = _amount(origin or "0", value, None)
        own = max(own, _amount(low, value, None)[0]) if low else own
        own = min(own, _amount(high, value, None)[0]) if high else own
        return ((own - origin) / (1 if step.isalpha() else _number(step))) ** (2 if squared else 1)

    def _amount_rows(self, labels, value):
        """Down the rows, to the first whose top is not below the value."""
        previous = None
        for label in labels:
            if label == "any value":
                return {label: 1}
            texts = re.findall(rf"\d{{4}}-\d\d-\d\d(?: [\d:.]+)?|{NUMBER}", label)
            first, own = _amount(texts[0], value, None)
            last = _amount(texts[-1], value, None)[0]
            if label.startswith("sliding to") and own < first:
                along = (own - previous[1]) / (first - previous[1])
                return {previous[0]: 1 - along, label: along}
            if own <= last or label == labels[-1]:
                return {label: 1}
            previous = label, last
        return {}


def frame_totals(card, case):
    """A program that has only `model.card()`, and uses no label. Dates are given as days since 1970."""
    scores = [name for name in card if name.startswith("points")]
    total = card.loc[card["kind"] == "start", scores].to_numpy()[0]
    for _, rows in card[card["reads"].notna()].groupby(["column", card["with_kind"].isna()]):
        counts = _frame_counts(rows, "", case)
        if rows["with_kind"].notna().all():
            counts = counts * _frame_counts(rows, "with_", case)
        total = total + counts @ rows[scores].to_numpy()
    return total


def _frame_counts(rows, prefix, case):
    fields = ["kind", "low", "high", "slides", "levels", "origin", "per", "power"]
    sides = [tuple(row) for row in rows[[prefix + name for name in fields]].fillna(0).to_numpy()]
    distinct = list(dict.fromkeys(sides))
    value = case[rows[f"{prefix}reads"].iloc[0]]
    if pd.isna(value):
        value = rows[f"{prefix}blank_as"].iloc[0]
    if pd.isna(value):
        counts = {side: side[0] == "blank" for side in distinct}
    elif any(side[0] in ("levels", "other") for side in distinct):
        named = [side for side in distinct if side[4] and str(value) in side[4]]
        counts = dict.fromkeys(named or [side for side in distinct if side[0] == "other"], 1)
    else:
        counts = {side: 1 for side in distinct if side[:2] == ("code", value)} or _frame_amounts(distinct, value)
    return np.array([counts.get(side, 0) for side in sides], float)


def _frame_amounts(sides, value):
    counts = {}
    for previous, side in zip([None, *sides], sides, strict=False):
        kind, low, high, slides, _, origin, per, power = side
        if kind == "rate":
            counts[side] = ((min(max(value, low), high) - origin) / per) ** power
        elif slides and previous[2] < value <= low:
            counts[side] = (value - previous[2]) / (low - previous[2])
            counts[previous] = 1 - counts[side]
        elif kind in ("band", "knot") and low < value <= high:
            counts[side] = 1
    return counts
