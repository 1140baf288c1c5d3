"""Networks of constructs and of listed edges, against NetworkX and plain loops."""

import json
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app

CONSTRUCTS = pd.DataFrame(
    [
        ("Grit", "effort", 0.9, "personality"),
        ("Grit", "focus", 0.7, "personality"),
        ("Tenacity", "effort", 0.8, "work"),
        ("Tenacity", "focus", -0.7, "work"),
        ("Diligence", "effort", 1.0, "personality"),
        ("Diligence", "focus", 0.8, "personality"),
        ("Diligence", "order", 0.9, "personality"),
        ("Tidiness", "order", 0.6, "home"),
        ("Humour", "jokes", 1.0, "home"),
    ],
    columns=["Construct", "Measure", "Weight", "Domain"],
)


def listed(graph):
    table = nx.to_pandas_edgelist(graph)
    return pd.concat([pd.DataFrame({"source": list(graph)}), table], ignore_index=True)


def random_graph(seed, size=14):
    """Few distinct weights, so that shortest paths tie. Their inverses are exact in binary."""
    graph, random = nx.gnm_random_graph(size, 12 + 3 * seed, seed), np.random.default_rng(seed)
    for _, _, own in graph.edges(data=True):
        own["weight"] = random.choice([-1, 0.25, 0.5, 1])
    return graph


def with_lengths(graph):
    nx.set_edge_attributes(graph, {(a, b): 1 / abs(w) for a, b, w in graph.edges(data="weight")}, "length")
    nx.set_edge_attributes(graph, {(a, b): abs(w) for a, b, w in graph.edges(data="weight")}, "size")
    return graph


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(8))
def test_centralities_agree_with_networkx(seed):
    graph = random_graph(seed)
    result = gw.network(listed(graph))
    expected = {
        "betweenness": nx.betweenness_centrality(with_lengths(graph), weight="length", normalized=False),
        "closeness": nx.closeness_centrality(graph, distance="length"),
        "strength": graph.degree(weight="size"),
        "expected_influence": graph.degree(weight="weight"),
        "degree": graph.degree,
    }
    for name, values in expected.items():
        assert_allclose(result.nodes[name], [values[node] for node in graph], atol=1e-12)
    parts = result.nodes.reset_index().groupby("community", dropna=False).indices.values()
    assert result.modularity == pytest.approx(nx.community.modularity(graph, map(set, parts), "size"))
    assert result.isolated == list(map(str, nx.isolates(graph)))


@pytest.mark.parametrize(("left", "right"), [(4, 4), (3, 12), (8, 20)])
@pytest.mark.parametrize("weight", [0.1, 1, 5])
def test_the_node_that_alone_joins_two_groups_is_the_best_bridge(left, right, weight):
    graph = nx.disjoint_union(nx.complete_graph(left), nx.complete_graph(right))
    nx.set_edge_attributes(graph, 1, "weight")
    graph.add_edges_from([(0, "link"), ("link", left)], weight=weight)
    assert gw.network(listed(graph)).bridges.index[0] == "link"


@pytest.mark.parametrize("seed", range(5))
def test_the_first_missing_link_is_the_best_by_trying_each(seed):
    graph, first, second = random_graph(seed), range(6), range(6, 12)
    result = gw.network(listed(graph), domains={"x": first, "y": second})
    typical = result.edges["weight"].abs().median()

    def nearness(pair):
        trial = graph.copy()
        trial.add_edge(*pair, weight=typical)
        far = nx.floyd_warshall_numpy(with_lengths(trial), weight="length")
        return (1 / (typical * far[np.ix_(first, second)])).mean()

    best = result.missing_links.iloc[0]
    assert best["after"] == pytest.approx(nearness((int(best["source"]), int(best["target"]))))
    assert best["after"] == pytest.approx(max(nearness(p) for p in product(first, second) if not graph.has_edge(*p)))


def test_two_large_stars_are_best_joined_at_their_hubs():
    result = gw.network(listed(nx.disjoint_union(nx.star_graph(110), nx.star_graph(110))))
    assert result.missing_links.iloc[0][["source", "target", "before"]].tolist() == ["0", "111", 0]
    assert "most central in their own" in result.notes[-1]


def test_constructs_are_compared_as_fuzzy_sets():
    result = gw.network(CONSTRUCTS)
    sets = CONSTRUCTS.pivot(index="Construct", columns="Measure", values="Weight").fillna(0).abs()
    for a, b in combinations(sets.index, 2):
        shared = sets.loc[[a, b]].min().sum()
        assert result.similarity.loc[a, b] == pytest.approx(shared / sets.loc[[a, b]].max().sum())
        assert result.containment.loc[a, b] == pytest.approx(shared / sets.loc[a].sum())
    assert result.near_duplicates[["first", "second"]].to_numpy().tolist() == [["Tenacity", "Grit"]]
    within = result.pairs[result.pairs["relation"] == "within"]
    assert set(within["first"]) == {"Grit", "Tenacity", "Tidiness"} and set(within["more_general"]) == {"Diligence"}
    assert result.isolated == ["Humour"] and result.bridges.index[0] == "Diligence"
    assert result.nodes["domain"]["Tenacity"] == "work"


def test_an_edge_list_is_tidied_and_says_so():
    table = pd.DataFrame(
        {"From": ["a", "b ", "c", "d", "a"], "To": ["b", "a", "c", None, "e"], "w": [1, 3, 1, None, 0]}
    )
    result = gw.network(table, weight="w")
    assert result.edges.to_numpy().tolist() == [["a", "b", 2]] and sorted(result.isolated) == ["c", "d", "e"]
    assert "1 edge from a node to itself" in repr(result) and "1 row repeated a pair" in repr(result)


def test_listed_nodes_with_the_same_neighbours_are_near_duplicates():
    graph = nx.Graph([*product("ab", "xyz"), ("a", "b"), ("x", "p"), ("y", "q"), ("z", "r")])
    assert gw.network(listed(graph)).near_duplicates[["first", "second"]].to_numpy().tolist() == [["a", "b"]]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"source": ["a", "b"], "target": ["b", "c"], "weight": [1, None]}, "Row 2 has no weight"),
        ({"source": ["a", "b"], "target": ["b", "c"], "weight": ["1", "high"]}, "high"),
        ({"source": ["a", "b"], "target": ["b", "c"], "weight": [1, 1e-30]}, "too far apart"),
        ({"construct": ["a", None], "measure": ["x", "y"]}, "Row 2 has no construct"),
        ({"construct": ["a", "a"], "measure": ["x", "y"]}, "names 1 node"),
        ({"source": range(4000), "target": range(1, 4001)}, "2 to 3,000"),
        ({"construct": range(1000), "measure": ["x"] * 1000}, "over 200,000 edges"),
        ({"one": ["a", "b"], "other": ["b", "c"]}, "--source and --target"),
    ],
)
def test_bad_lists_are_refused(table, cause):
    with pytest.raises(gw.GlasswoodError, match=cause):
        gw.network(pd.DataFrame(table))


def test_the_command_writes_files_in_which_names_stay_text(tmp_path):
    names = {"Grit": "<b>Grit</b>", "Humour": "=1+1", "work": "<i>work\x1b"}
    CONSTRUCTS.replace(names).to_csv(tmp_path / "in.csv", index=False)
    done = CliRunner().invoke(app, ["network", str(tmp_path / "in.csv"), "--out", str(tmp_path), "--json"])
    assert json.loads(done.stdout)["isolated"] == ["=1+1"]
    page = (tmp_path / "network.html").read_text("utf-8")
    assert "&lt;b&gt;Grit" in page and not any(each in page for each in ("<b>Grit", "<i>work", "\x1b"))
    assert "'=1+1" in (tmp_path / "network_nodes.csv").read_text("utf-8")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    assert len(graph) == 5 and graph["<b>Grit</b>"]["Tenacity"]["weight"] == pytest.approx(1.5 / 1.6)
    again = CliRunner().invoke(app, ["network", str(tmp_path / "network_edges.csv"), "--out", str(tmp_path)])
    assert "own input" in str(again.exception)


def test_the_command_keeps_names_that_look_like_numbers(tmp_path):
    (tmp_path / "in.csv").write_text("source,target\n1.1,1.10\n1.10,2.5\n")
    done = CliRunner().invoke(app, ["network", str(tmp_path / "in.csv"), "--json"])
    assert [each["node"] for each in json.loads(done.stdout)["nodes"]] == ["1.1", "1.10", "2.5"]
