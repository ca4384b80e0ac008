"""Who is below whom in a hierarchy, in memory and time that grow only with its size."""

import numpy as np

from .series import Array, evenly


class Tree:
    """Nodes in depth-first order, where all that hangs from a node is one stretch."""

    def __init__(self, parent: Array) -> None:
        """A root's parent is negative."""
        self.children: list[list[int]] = [[] for _ in parent]
        waiting: list[int] = []
        for node, above in enumerate(parent.tolist()):
            (self.children[above] if above >= 0 else waiting).append(node)
        order, sizes = [], [1] * len(parent)
        while waiting:
            order.append(waiting.pop())
            waiting += self.children[order[-1]]
        for node in reversed(order):
            sizes[node] += sum(sizes[child] for child in self.children[node])
        self._order, self._start = np.array(order, int), np.zeros(len(parent), int)
        self._start[self._order] = np.arange(len(order))
        self.sizes = np.array(sizes)
        """How many nodes each one's branch has, with itself."""

    def branch(self, node: int) -> Array:
        """A node and its descendants, in the order of their numbers."""
        return np.sort(self._order[self._start[node] :][: self.sizes[node]])

    def beside(self, parent: int, child: int, most: int) -> Array:
        """At most so many of a parent's descendants that are not in one child's branch."""
        skipped = self.sizes[child]
        places = self._start[parent] + 1 + evenly(self.sizes[parent] - 1 - skipped, most)
        return self._order[places + skipped * (places >= self._start[child])]

    def holds(self, above: Array | int, node: Array | int) -> Array:
        """Whether the second is the first, or one of its descendants."""
        place = self._start[node] - self._start[above]
        return np.asarray((place >= 0) & (place < self.sizes[above]))

    def totals(self, values: Array) -> Array:
        """For each node, the sum of some values over its branch."""
        sums = np.cumsum(values[self._order], 0)
        sums = np.concatenate([0 * sums[:1], sums])
        return sums[self._start + self.sizes] - sums[self._start]

    def above(self, nodes: Array) -> Array:
        """A flag for each node: whether it is one of these, or one of their ancestors."""
        return self.totals(np.bincount(nodes, minlength=len(self.sizes))) > 0

    def under(self, nodes: Array) -> Array:
        """A flag for each node: whether it is one of these, or one of their descendants."""
        starts, count = self._start[nodes], len(self.sizes) + 1
        opened = np.bincount(starts, minlength=count)
        closed = np.bincount(starts + self.sizes[nodes], minlength=count)
        return np.asarray(np.cumsum(opened - closed)[self._start] > 0)
