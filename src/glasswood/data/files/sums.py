"""The sum of a column of text, by which a row of totals is known."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glasswood.data.files.grid import as_numpy, trim
from glasswood.data.files.numbers import CURRENCY, DIGITS, Number, parse_number

COULD_BE_NUMBER = rf"^([\d.,' ()%eE+-]|[^\x00-\x7f]|{CURRENCY})+$"


@dataclass(frozen=True)
class Sums:
    """Under each decimal mark: the sum, and the number of its terms that are not zero."""

    by_mark: dict[str, tuple[float, int]] = field(default_factory=lambda: dict.fromkeys(DIGITS, (0.0, 0)))

    def plus(self, cells: pa.Array) -> Sums:
        distinct, counts = pc.value_counts(cells).flatten()
        distinct = trim(distinct)
        counts = as_numpy(counts)
        values = {mark: np.zeros(len(distinct)) for mark in DIGITS}
        is_left = as_numpy(pc.match_substring_regex(distinct, COULD_BE_NUMBER))
        for mark, other in (".,", ",.") if is_left.any() else ():
            is_plain = as_numpy(pc.match_substring_regex(distinct, rf"^-?\d+([{mark}]\d+)?$"))
            plain = distinct.filter(is_plain)
            values[mark][is_plain] = as_numpy(pc.replace_substring(plain, ",", ".").cast(pa.float64()))
            grouped = np.flatnonzero(is_plain)[
                as_numpy(pc.match_substring_regex(plain, rf"^-?[1-9]\d?\d?[{mark}]\d{{3}}$"))
            ]
            values[other][grouped] = values[mark][grouped] * 1000
            is_left &= ~is_plain
        for level, text in zip(np.flatnonzero(is_left), distinct.filter(is_left).to_pylist(), strict=True):
            for mark, value in number.values.items() if (number := parse_number(text)) else ():
                values[mark][level] = value
        return Sums(
            {
                mark: (total + float((values[mark] * counts).sum()), n_terms + int(counts[values[mark] != 0].sum()))
                for mark, (total, n_terms) in self.by_mark.items()
            }
        )

    def add_up_to(self, total: Number) -> bool:
        return any(
            self.by_mark[mark][1] > 1 and stated and np.isclose(self.by_mark[mark][0], stated, rtol=1e-4, atol=0)
            for mark, stated in total.values.items()
        )
