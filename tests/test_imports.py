"""No module needs itself, by however long a way. Imports within functions count; those for type checkers never run."""

import subprocess
import sys

import grimp
import networkx as nx


def test_there_is_no_circle_of_imports():
    found = grimp.build_graph("glasswood", exclude_type_checking_imports=True, cache_dir=None)
    graph = nx.DiGraph({module: found.find_modules_directly_imported_by(module) for module in found.modules})
    assert graph.has_edge("glasswood.workflows.comparison", "glasswood.report.comparison.page")
    assert [circle for circle in nx.strongly_connected_components(graph) if len(circle) > 1] == []


def test_the_command_line_starts_without_the_libraries():
    program = "import sys, glasswood.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert {"numpy", "pandas", "msgspec", "numba", "sklearn"}.isdisjoint(loaded)
