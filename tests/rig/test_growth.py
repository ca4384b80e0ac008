"""Large rigs. The benchmark has their times; here the work is counted, and its results checked."""

import tracemalloc

import numpy as np

import stage
from mamm.core.body import body
from mamm.core.maths.tree import Tree


def add_tassels(rig, count):
    random = np.random.default_rng(count)
    with stage.editing(rig) as bones:
        trunk, bone = list(bones), None
        for number in range(count):
            parent = bone if number % 5 else trunk[number // 5 % len(trunk)]
            bone = bones.new(f"tassel {len(bones)}")
            bone.parent, bone.head = parent, parent.tail
            bone.tail = np.array(parent.tail) + 0.02 * random.random(3)


def test_a_tree_knows_who_is_below_whom():
    random = np.random.default_rng(0)
    parent = np.array([random.integers(-1, node) for node in range(60)])
    below = np.eye(60, dtype=bool)
    for node in np.flatnonzero(parent >= 0):
        below[:, node] |= below[:, parent[node]]
    tree, nodes, some = Tree(parent), np.arange(60), np.array([3, 17, 40])
    assert (tree.holds(nodes[:, None], nodes) == below).all()
    assert (tree.totals(nodes) == below @ nodes).all()
    assert (tree.under(some) == below[some].any(0)).all()
    assert (tree.above(some) == below[:, some].any(1)).all()
    for node in np.flatnonzero(parent >= 0):
        beside = below[parent[node]] & ~below[node] & (nodes != parent[node])
        assert sorted(tree.beside(parent[node], node, 60)) == nodes[beside].tolist()
        assert tree.branch(node).tolist() == nodes[below[node]].tolist()


def test_four_times_the_bones_take_four_times_the_memory_and_keep_their_feet(scene):
    peaks = []
    for count in (200, 800):
        rig = stage.walker(16)
        add_tassels(rig, count)
        tracemalloc.start()
        anatomy = stage.captured(rig).anatomy
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert sum(limb.chain.hip < 20 for limb in anatomy.limbs) == 2
    assert peaks[1] < 4.5 * peaks[0]
    tails = anatomy.layout.skeleton.rest_tails[anatomy.body]
    gaps = np.linalg.norm(tails[:, None] - tails, axis=-1)
    crowd = np.exp(-0.5 * (gaps / (body.NEAR * gaps.max())) ** 2).sum(1)
    assert np.allclose(anatomy.body_importance, np.minimum(1, body.CROWD / crowd), rtol=0.15)
