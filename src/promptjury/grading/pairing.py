"""Pairing the items of two lists, so that as many as possible have a partner.

`fits[i]` holds the positions on the right that item `i` on the left can pair with. A pairing maps left to right.
"""

from collections import deque
from collections.abc import Collection, Sequence

Fits = Sequence[Collection[int]]


def pair_in_any_order(fits: Fits) -> dict[int, int]:
    """A maximum bipartite matching, by augmenting paths."""
    right_of: dict[int, int] = {}
    left_of: dict[int, int] = {}
    for start in range(len(fits)):
        for left, right in _augmenting_path(start, fits, right_of, left_of):
            right_of[left] = right
            left_of[right] = left
    return right_of


def _augmenting_path(
    start: int, fits: Fits, right_of: dict[int, int], left_of: dict[int, int]
) -> list[tuple[int, int]]:
    """New pairs that give `start` a partner and leave nobody without one. It is empty where there is no way."""
    reached_from: dict[int, int] = {}
    queue = deque([start])
    while queue:
        left = queue.popleft()
        for right in sorted(fits[left]):
            if right in reached_from:
                continue
            reached_from[right] = left
            if right in left_of:
                queue.append(left_of[right])
                continue
            path = [(left, right)]
            while left != start:
                given_up = right_of[left]
                left = reached_from[given_up]
                path.append((left, given_up))
            return path
    return []


def pair_in_order(fits: Fits, right_count: int) -> dict[int, int]:
    """A longest common subsequence: the most pairs of which no two cross."""
    # longest[i][j] is the most pairs among the left items from i on and the right items from j on.
    longest = [[0] * (right_count + 1) for _ in range(len(fits) + 1)]
    for left in reversed(range(len(fits))):
        for right in reversed(range(right_count)):
            if right in fits[left]:
                longest[left][right] = longest[left + 1][right + 1] + 1
            else:
                longest[left][right] = max(longest[left + 1][right], longest[left][right + 1])

    pairs = {}
    left = 0
    right = 0
    while left < len(fits) and right < right_count:
        if right in fits[left]:
            pairs[left] = right
            left += 1
            right += 1
        elif longest[left][right + 1] >= longest[left + 1][right]:
            right += 1
        else:
            left += 1
    return pairs
