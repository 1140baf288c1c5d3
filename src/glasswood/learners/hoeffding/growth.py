"""The loop over rows: answer, then learn. An adaptive tree grows an alternate beside a subtree whose errors have
risen, and takes whichever proves better (Bifet and Gavaldà 2009). Several trees are bagged (Oza and Russell 2001).
"""

import numpy as np

from glasswood.jit import inner_step, kernel, step
from glasswood.learners.hoeffding.drift import BLOCK_ROWS, ERRORS, ROWS, watch
from glasswood.learners.hoeffding.leaves import (
    add_value,
    bayes_scores,
    best_class,
    count_row,
    majority_scores,
    perceptron_scores,
    standardise,
    teach_perceptron,
    to_chances,
)
from glasswood.learners.hoeffding.splits import (
    BEST_BLANK_SIDE,
    BEST_CUT,
    GAIN,
    best_split,
    entropy,
    fill_left,
    is_settled,
    mean_shift,
    n_present,
)
from glasswood.learners.hoeffding.state import (
    ADAPTIVE_BAYES,
    ALTERNATE,
    BAYES,
    BAYES_LEAD,
    BLANK_SIDE,
    COLUMN,
    CUT,
    FIRST_TREE_SIZE,
    FREE_NODE,
    HIGH,
    LEFT,
    LEVEL_ROOM,
    LOW,
    N_NODES,
    N_ROWS,
    NEXT_CHECK,
    NONE,
    OBSERVED,
    OFFSET,
    PERCEPTRON,
    PROBE_BLANK_SIDE,
    PROBE_COLUMN,
    PROBE_CUT,
    PROBE_LEFT,
    PROBE_RIGHT,
    RIGHT,
    SEEN,
    STRIDE,
    TOTAL,
    WEIGHT,
    HoeffdingSettings,
    TreeState,
)

LEAST_TRIAL = 32
"""The rows that a subtree and its alternate must each have answered before their errors are compared."""
SWITCH_DOUBT = np.log(2 / 0.05)
"""The term of Hoeffding's bound for a 5% chance of switching on luck."""
CHECKS_PER_DOUBLING = 32
"""A leaf that has long found nothing is checked less often: about so many times while its rows double."""


@inner_step
def _side(cell: float, cut: float, blank_side: int, room: int) -> int:
    return blank_side if cell != cell else int(cell != cut if room and cut < np.inf else cell > cut)


@inner_step
def _descend(
    links: np.ndarray, marks: np.ndarray, layout: np.ndarray, row: np.ndarray, root: int, paths: np.ndarray, start: int
) -> int:
    """Put the nodes down to the row's leaf in `paths` from `start` on, and return where they stop."""
    # Each step waits for the one before, so indexes are unsigned: a signed one is first tested for being negative.
    node = np.uint64(root)
    stop = start + 1
    paths[start] = root
    while links[node, COLUMN] >= 0:
        column = np.uint64(links[node, COLUMN])
        left = links[node, LEFT]
        right = links[node, RIGHT]
        cell = row[column]
        cut = marks[node, CUT]
        if cell == cell and not layout[column, LEVEL_ROOM]:
            child = right if cell > cut else left
        else:
            child = right if _side(cell, cut, links[node, BLANK_SIDE], layout[column, LEVEL_ROOM]) else left
        node = np.uint64(child)
        paths[stop] = child
        stop += 1
    return stop


@step
def _wipe(cells: np.ndarray) -> None:
    for place in np.ndindex(cells.shape):
        cells[place] = 0


@step
def _new_leaf(state: TreeState, settings: HoeffdingSettings, tree: int) -> int:
    node = state.tallies[FREE_NODE]
    tallies = state.tallies
    if node == NONE:
        node = tallies[N_NODES]
        tallies[N_NODES] += 1
    else:
        tallies[FREE_NODE] = state.links[node, LEFT]
    tallies[FIRST_TREE_SIZE + tree] += 1
    for field in range(state.links.shape[1]):
        state.links[node, field] = NONE
    _wipe(state.counts[node])
    _wipe(state.statistics[node])
    _wipe(state.lines[node])
    _wipe(state.marks[node : node + 1])
    _wipe(state.windows[1 + node : 2 + node])
    state.marks[node, NEXT_CHECK] = settings.grace
    return node


@step
def _release(links: np.ndarray, tallies: np.ndarray, tree: int, top: int) -> None:
    """Free a subtree and its alternates. Nodes that wait their turn are chained through their probes."""
    links[top, PROBE_COLUMN] = NONE
    node = top
    while node != NONE:
        waiting = links[node, PROBE_COLUMN]
        for child in (links[node, LEFT], links[node, RIGHT], links[node, ALTERNATE]):
            if child != NONE:
                links[child, PROBE_COLUMN] = waiting
                waiting = child
        links[node, LEFT] = tallies[FREE_NODE]
        tallies[FREE_NODE] = node
        tallies[FIRST_TREE_SIZE + tree] -= 1
        node = waiting


@step
def _try_split(
    state: TreeState, settings: HoeffdingSettings, tree: int, leaf: int, left: np.ndarray, found: np.ndarray
) -> None:
    """Beyond Hoeffding's rule, the gain must be more than noise would give, or a tie would split noise for ever."""
    links = state.links[leaf]
    marks = state.marks[leaf]
    counts = state.counts[leaf]
    statistics = state.statistics[leaf]
    observed = counts[OBSERVED]
    n_classes = n_present(counts[OBSERVED])
    column = best_split(statistics, observed, state.layout, left, found) if n_classes > 1 else NONE
    luck = np.log(1 / settings.delta) + n_classes - 2
    if column == NONE or found[GAIN] < luck:
        return
    start = state.layout[column, OFFSET]
    room = state.layout[column, LEVEL_ROOM]
    cut = found[BEST_CUT]
    side = int(found[BEST_BLANK_SIDE])
    probed = entropy(counts[PROBE_LEFT], counts[PROBE_RIGHT], 1.0)[0]
    for each in (PROBE_LEFT, PROBE_RIGHT):
        probed -= entropy(counts[each], counts[each], 0.0)[0]
    is_real = room or cut == np.inf or mean_shift(statistics, start) > luck
    is_real = is_real or (column == links[PROBE_COLUMN] and probed > luck)
    if not (is_real and is_settled(found, marks[SEEN], n_classes, settings.delta, settings.tie)):
        if column != links[PROBE_COLUMN]:
            links[PROBE_COLUMN] = column
            links[PROBE_BLANK_SIDE] = side
            marks[PROBE_CUT] = cut
            _wipe(counts[PROBE_LEFT:])
        return
    fill_left(statistics, observed, start, room, cut, side, left)
    links[COLUMN] = column
    links[BLANK_SIDE] = side
    marks[CUT] = cut
    for field in (LEFT, RIGHT):
        child = links[field] = _new_leaf(state, settings, tree)
        for label in range(len(left)):
            share = left[label] if field == LEFT else observed[label] - left[label]
            state.counts[child, TOTAL, label] = share if share > 1e-6 else 0.0
            for place in range(state.lines.shape[2]):
                state.lines[child, label, place] = state.lines[leaf, label, place]


@step
def _review(state: TreeState, tree: int, node: int) -> bool:
    """Drop the node's alternate if it is clearly worse. If it is clearly better, it takes the node's place: True."""
    other = state.links[node, ALTERNATE]
    own = state.windows[1 + node]
    rival = state.windows[1 + other]
    if min(own[ROWS], rival[ROWS]) < LEAST_TRIAL:
        return False
    rate = (own[ERRORS] + rival[ERRORS]) / (own[ROWS] + rival[ROWS])
    lead = own[ERRORS] / own[ROWS] - rival[ERRORS] / rival[ROWS]
    if lead * lead <= 2 * rate * (1 - rate) * SWITCH_DOUBT * (1 / own[ROWS] + 1 / rival[ROWS]):
        return False
    state.links[node, ALTERNATE] = NONE
    if lead > 0:
        for field in range(state.links.shape[1]):
            state.links[node, field], state.links[other, field] = state.links[other, field], state.links[node, field]
        for cells in (state.counts, state.statistics, state.lines):
            for first, second in np.ndindex(cells.shape[1:]):
                cells[node, first, second] = cells[other, first, second]
        for field in range(state.marks.shape[1]):
            state.marks[node, field] = state.marks[other, field]
        for field in range(len(own)):
            own[field] = rival[field]
    _release(state.links, state.tallies, tree, other)
    return lead > 0


@step
def _poisson(seed: int, position: int) -> float:
    """A draw with mean 1 that depends on the position alone (SplitMix64)."""
    bits = (np.uint64(seed) << np.uint64(32)) + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    rest = ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
    chance = np.exp(-1.0)
    count = 0.0
    while rest > chance and count < 20:
        rest = rest - chance
        count = count + 1
        chance /= count
    return count


@step
def _keep_sample(sample: np.ndarray, tallies: np.ndarray, row: np.ndarray, label: int) -> None:
    if tallies[N_ROWS] == len(sample) * tallies[STRIDE]:
        for place, column in np.ndindex((len(sample) // 2, sample.shape[1])):
            sample[place, column] = sample[2 * place, column]
        tallies[STRIDE] *= 2
    place = tallies[N_ROWS] // tallies[STRIDE]
    for column in range(len(row)):
        sample[place, column] = row[column]
    sample[place, -1] = label


@kernel
def run(
    state: TreeState,
    settings: HoeffdingSettings,
    matrix: np.ndarray,
    weights: np.ndarray,
    answers: np.ndarray,
    alarms: np.ndarray,
    labels: np.ndarray,
    first: int,
    votes: np.ndarray,
) -> int:
    """Answer each row from `first` on, then learn from it if it has weight. Returns where more nodes are needed.

    For a last row without weight, `votes` takes the chance of each class.

    In each tree, a row goes down to its leaf, which answers and then counts it. Every `grace` rows or so, a leaf asks
    whether Hoeffding's bound settles its best split. Alternates that the row passes learn from it in the same way.

    matrix: (columns, rows). `weights` and `labels` are (rows,).
    answers, alarms: (rows,), filled with the class said, and whether the errors were found to have risen.
    votes: (classes,).
    """
    links, marks, counts, statistics, lines, windows, layout, overall, ranks, sample, tallies = state
    row = np.empty(len(layout))
    inputs = np.empty(len(layout))
    found = np.empty(4)
    scores = np.empty(len(ranks))
    plain = np.empty(len(ranks))
    roots, hosts, paths = np.empty((3, len(links)), np.int64)
    ends = np.zeros(settings.n_trees + 1, np.int64)
    is_bagged = settings.n_trees > 1
    for index in range(first, len(labels)):
        label = labels[index]
        given = weights[index]
        answer = NONE
        for column in range(len(row)):
            row[column] = matrix[column, index]
        for tree in range(settings.n_trees):
            ends[tree + 1] = _descend(links, marks, layout, row, tree, paths, ends[tree])
        # A row may split its leaf, and start or split an alternate at each node on the way.
        if given and len(links) - tallies[N_NODES] < 2 * (settings.n_trees + ends[-1] * settings.adaptive):
            return index
        if settings.leaves == PERCEPTRON:
            standardise(overall, layout, row, inputs)
        needs_votes = is_bagged or not given
        for other in range(len(votes) if needs_votes else 0):
            votes[other] = 0.0

        for tree in range(settings.n_trees):
            weight = given * _poisson(settings.seed, tallies[N_ROWS] * settings.n_trees + tree) if is_bagged else given
            # The tree itself, then each alternate that the row passes.
            n_roots = 1
            turn = 0
            while turn < n_roots:
                start = ends[tree]
                stop = ends[tree + 1]
                if turn:
                    start = ends[-1]
                    stop = _descend(links, marks, layout, row, roots[turn], paths, ends[-1])
                leaf = paths[stop - 1]
                totals = counts[leaf, TOTAL]
                is_plain = False
                if settings.leaves == PERCEPTRON:
                    perceptron_scores(lines[leaf], totals, layout, row, inputs, scores)
                elif settings.leaves == BAYES or settings.leaves == ADAPTIVE_BAYES:
                    bayes_scores(statistics[leaf], totals, layout, row, scores)
                else:
                    is_plain = True
                    majority_scores(totals, scores)
                said = best_class(scores, ranks)
                if settings.leaves == ADAPTIVE_BAYES:
                    majority_scores(totals, plain)
                    usual = best_class(plain, ranks)
                    is_plain = marks[leaf, BAYES_LEAD] < 0
                    marks[leaf, BAYES_LEAD] += weight * ((said == label) - (usual == label))
                    if is_plain:
                        said = usual
                        majority_scores(totals, scores)
                if settings.leaves == PERCEPTRON or (needs_votes and not turn):
                    to_chances(scores, is_plain)
                if not turn:
                    answer = said
                    for other in range(len(votes) if needs_votes else 0):
                        votes[other] += scores[other] / settings.n_trees
                if not weight:
                    break

                for place in range(start, stop * settings.adaptive):
                    node = paths[place]
                    has_risen = watch(windows[1 + node], said != label)
                    if not turn and links[node, ALTERNATE] != NONE:
                        hosts[n_roots] = node
                        roots[n_roots] = links[node, ALTERNATE]
                        n_roots += 1
                    elif not turn and has_risen and tallies[FIRST_TREE_SIZE + tree] < 2 * settings.most_nodes:
                        links[node, ALTERNATE] = _new_leaf(state, settings, tree)

                if settings.leaves == PERCEPTRON:
                    teach_perceptron(lines[leaf], layout, row, inputs, scores, label, weight)
                count_row(statistics[leaf], layout, row, label, weight)
                totals[label] += weight
                counts[leaf, OBSERVED, label] += weight
                probed = links[leaf, PROBE_COLUMN]
                if probed != NONE:
                    room = layout[probed, LEVEL_ROOM]
                    side = _side(row[probed], marks[leaf, PROBE_CUT], links[leaf, PROBE_BLANK_SIDE], room)
                    counts[leaf, PROBE_LEFT + side, label] += weight
                marks[leaf, SEEN] += weight
                if marks[leaf, SEEN] >= marks[leaf, NEXT_CHECK]:
                    marks[leaf, NEXT_CHECK] = marks[leaf, SEEN] + max(
                        settings.grace, marks[leaf, SEEN] / CHECKS_PER_DOUBLING
                    )
                    if tallies[FIRST_TREE_SIZE + tree] + 2 <= settings.most_nodes * (2 if turn else 1):
                        _try_split(state, settings, tree, leaf, plain, found)
                turn += 1

            for turn in range(1, n_roots):
                if not windows[1 + roots[turn], BLOCK_ROWS] and _review(state, tree, hosts[turn]):
                    break

        if is_bagged:
            answer = best_class(votes, ranks) if tallies[N_ROWS] else NONE
        answers[index] = answer
        alarms[index] = given > 0 and watch(windows[0], answer != label)
        if given:
            for column in range(len(row)):
                cell = row[column]
                is_extreme = not overall[column, WEIGHT] or cell < overall[column, LOW] or cell > overall[column, HIGH]
                if (is_extreme or settings.leaves == PERCEPTRON) and cell == cell and layout[column, OFFSET] != NONE:
                    add_value(overall[column], 0, cell, given)
            if not tallies[N_ROWS] & (tallies[STRIDE] - 1):
                _keep_sample(sample, tallies, row, label)
            tallies[N_ROWS] += 1
    return len(labels)
