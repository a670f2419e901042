"""Optimal partition of a sequence by dynamic programming, for line and page breaking."""

from collections.abc import Callable


def find_optimal_partition(length: int, measure: Callable[[int, int], tuple[float, float]]) -> list[tuple[int, int]]:
    """Return the (start, end) index pairs that partition `range(length)` with minimum total cost.

    `measure(start, end)` returns the cost and the slack of a part. Only a single element may have negative slack.
    """
    best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])]  # for each prefix, its cost and its partition
    for end in range(1, length + 1):
        options: list[tuple[float, int]] = []
        for start in reversed(range(end)):
            cost, slack = measure(start, end)
            if slack < 0 and options:
                break
            options.append((best[start][0] + cost, start))
        cost, start = min(options)
        best.append((cost, [*best[start][1], (start, end)]))
    return best[-1][1]
