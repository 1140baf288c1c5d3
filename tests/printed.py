"""A reader who has only a model's printed text, and applies it to one case."""

import re

import pandas as pd


def _amount(text, value, order):
    if isinstance(value, pd.Timestamp):
        return pd.Timestamp(text).timestamp() / 86_400, value.timestamp() / 86_400
    return (order.index(text), order.index(value)) if order else (float(text.replace(",", "")), value)


class Reader:
    def __init__(self, text):
        _, self.body, *rest = text.split("\n\n")
        self.notes = " ".join(" ".join(rest).split())
        self.orders = {name: levels.split(" < ") for name, levels in re.findall(r"Order of (\w+): (.*?)\.", self.notes)}
        listed = re.search(r"a blank counts as: (.*?)\.( |$)", self.notes)
        self.fills = dict(each.split(" ", 1) for each in listed[1].split("; ")) if listed else {}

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
        negation, levels = re.fullmatch(r"is (not |none of )?(.*)", words).groups()
        return "anything else" in levels or (str(value) in re.split(", | or ", levels)) != bool(negation)

    def leaf(self, case):
        """The text after the arrow."""
        depth = 0
        for line in self.body.splitlines():
            margin, condition, answer = re.fullmatch(r"(.*?)[├└]─ (.*?)(?: → (.*))?", line).groups()
            if len(margin) == 3 * depth and self.holds(condition, case):
                depth += 1
                if answer:
                    return answer
        raise AssertionError("no branch holds")

    def total(self, case):
        return sum(self.lines(case))

    def lines(self, case):
        lines = [line.split(None, 1) for line in self.body.splitlines()[1:]]
        return [float(weight.replace(",", "")) * self._times(words, case) for weight, words in lines]

    def _times(self, words, case):
        if words == "start":
            return 1
        if not words.startswith("each "):
            return all(self.holds(condition, case) for condition in words.split(" and "))
        values, _, condition = words.partition(", if ")
        times = self.holds(condition, case) if condition else 1
        for each in (
            [values.removesuffix(", squared")] * 2 if values.endswith(", squared") else values.split(", times ")
        ):
            times *= self._units(each, case)
        return times

    def _units(self, words, case):
        pattern = r"each (\S+)(?: days)? of (\w+)(?: (from|above|after|below|before) (.*?))?(?:, (?:up|down) to (.*))?"
        step, name, side, start, stop = re.fullmatch(pattern, words).groups()
        value, order, step = case[name], self.orders.get(name), 1 if step.isalpha() else float(step.replace(",", ""))
        if pd.isna(value):
            if name not in self.fills:
                return 0
            fill = self.fills[name]
            value = fill if order else pd.Timestamp(fill) if "-" in fill[1:] else float(fill.replace(",", ""))
        origin, own = _amount(start or "0", value, order)
        if stop:
            own = sorted([origin, own, _amount(stop, value, order)[0]])[1]
        return (own - origin) / step * (-1 if side in ("below", "before") else 1)
