"""The beginnings of suffixes, as a tree whose root is the prefix.

The beam and the samples grow one tree, a level at a time. Each node is decoded once, however many
of them pass through it. A level's nodes have consecutive numbers, and are the decoder's rows.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.kernels.algebra import copy
from model.kernels.arrays import Ints
from model.kernels.compiling import inlined, kernel
from model.kernels.decoder import Decoder

ROOT, NO_NODE = 0, -1
NODE = np.dtype(
    [
        ("log_probability", np.float64),  # of the activities from the root to here
        ("log_ending", np.float64),  # of those and then the end
        ("share", np.float32),  # a hypothesis's probability over that of its level's first
        ("activity", np.int16),
        ("depth", np.int16),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("sibling", np.int32),
        ("hypothesis", np.int16),  # whether the beam holds it
        ("samples", np.int16),  # how many pass through it
    ]
)


class Tree(NamedTuple):
    nodes: NDArray[np.void]
    size: Ints  # [1]


def make_tree(nodes: int) -> Tree:
    return Tree(np.zeros(nodes, NODE), np.zeros(1, np.int32))


@inlined
def plant(tree: Tree, samples: int) -> None:
    root = tree.nodes[ROOT]
    root["first_child"], root["hypothesis"], root["samples"] = NO_NODE, True, samples
    tree.size[0] = 1


@kernel
def child(tree: Tree, parent: int, activity: int, probability: float) -> int:
    """The node that follows the parent by this activity. It is added if it is new."""
    above = tree.nodes[parent]
    number: int = above["first_child"]
    while number != NO_NODE:
        if tree.nodes[number]["activity"] == activity:
            return int(number)
        number = tree.nodes[number]["sibling"]

    number = tree.size[0]
    tree.size[0] += 1
    node = tree.nodes[number]
    node["log_probability"] = above["log_probability"] + math.log(probability)
    node["activity"], node["depth"], node["parent"] = activity, above["depth"] + 1, parent
    node["first_child"], node["sibling"] = NO_NODE, above["first_child"]
    node["hypothesis"], node["samples"] = False, 0
    above["first_child"] = number
    return int(number)


@kernel
def descend(tree: Tree, decoder: Decoder, first: int, stop: int) -> None:
    """Moves the decoder from the level of nodes first..stop to the level of their children."""
    before, after = decoder.cells.before, decoder.cells.after
    for row in range(tree.size[0] - stop):
        node = tree.nodes[stop + row]
        decoder.previous[row, 0] = node["activity"]
        for layer in range(len(before)):
            copy(after[layer, node["parent"] - first], before[layer, row])


@kernel
def spell(tree: Tree, number: int, suffix: Ints) -> int:
    """Writes the activities from the root to this node, and returns how many they are."""
    length: int = tree.nodes[number]["depth"]
    for position in range(length - 1, -1, -1):
        node = tree.nodes[number]
        suffix[position], number = node["activity"], node["parent"]
    return length
