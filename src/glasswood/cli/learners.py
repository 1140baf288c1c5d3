from glasswood.cli import options
from glasswood.learners.table import LEARNERS


def learners(as_json: options.Json = False) -> None:
    """List the learners."""
    rows = [
        {
            "key": each.key,
            "kind": "readable" if each.readable else "black box",
            "targets": ", ".join((["classes"] if each.classifier else []) + (["numbers"] if each.regressor else [])),
            "compared": "by default" if each.is_default else "on request",
            "title": each.title,
        }
        for each in LEARNERS.values()
    ]
    if as_json:
        options.print_json(rows)
        return
    widths = [max(len(row[name]) for row in rows) for name in rows[0]]
    for cells in [rows[0], *(row.values() for row in rows)]:
        print("  ".join(map(str.ljust, cells, widths, strict=True)).rstrip())
