"""Between dates and days since 1970 by arithmetic alone, since no two systems share a date function.

Years are counted from March, so that a leap day falls at the end of its year. The months from March then have
153 days in every five.
"""

from typing import Any

from glasswood.exports.expressions import Call, Program, among, call, first

DAYS_BEFORE_1970 = 719_468
"""From the first of March of the year 0."""
DAYS_IN_400_YEARS = 146_097


def whole_times(amount: Any, divisor: int) -> Call:
    return call("floor", call("/", amount, float(divisor)))


def _days_before_year(years: Any) -> Call:
    leap_days = call("-", call("+", whole_times(years, 4), whole_times(years, 400)), whole_times(years, 100))
    return call("+", call("*", years, 365), leap_days)


def days_since_1970(year: Call, month: Call, day: Call) -> Call:
    is_early = call("<=", month, 2)
    years = first([(is_early, call("-", year, 1))], year)
    months = first([(is_early, call("+", month, 9))], call("-", month, 3))
    before_month = whole_times(call("+", call("*", months, 153), 2), 5)
    return call("+", _days_before_year(years), before_month, day, -DAYS_BEFORE_1970 - 1)


def days_in_month(year: Call, month: Call) -> Any:
    february = call("+", 28, call("-", _days_before_year(year), _days_before_year(call("-", year, 1))), -365)
    return first([(call("=", month, 2), february), (among(month, [4, 6, 9, 11]), 30)], 31)


def month_and_year(program: Program, index: int, days: Call) -> tuple[Any, Any]:
    """January is 0."""
    since_zero = call("+", days, DAYS_BEFORE_1970)
    # The mean length of a year gives the right one or, in its first two days, the one before.
    guess = program.name(f"rough_years{index}", whole_times(call("*", since_zero, 400.0), DAYS_IN_400_YEARS))
    following = call("+", guess, 1)
    is_past = call("<=", _days_before_year(following), since_zero)
    years = program.name(f"years{index}", first([(is_past, following)], guess))
    within_year = call("-", since_zero, _days_before_year(years))
    months = program.name(f"months{index}", whole_times(call("+", call("*", within_year, 5), 2), 153))
    is_early = call(">", months, 9)
    month = first([(is_early, call("-", months, 10))], call("+", months, 2))
    return month, first([(is_early, call("+", years, 1))], years)
