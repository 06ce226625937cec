"""A priority queue that holds each item once: a binary heap with an index. `heapq` cannot raise a key."""

from typing import NamedTuple

import numpy as np

from azero.planning.tables import NONE
from games.jit.compiler import inline_kernel, lean_kernel

ENTRY = np.dtype([("item", "i8"), ("priority", "f8")])


class Queue(NamedTuple):
    heap: np.ndarray  # (items,) of ENTRY, the highest priority first
    place: np.ndarray  # (items,): each item's index in the heap, or NONE
    length: np.ndarray  # (1,)


def new_queue(items: int) -> Queue:
    return Queue(np.zeros(items, ENTRY), np.full(items, NONE, np.int64), np.zeros(1, np.int64))


@inline_kernel
def _put(queue: Queue, place: int, item: int, priority: float) -> None:
    queue.heap[place]["item"], queue.heap[place].priority = item, priority
    queue.place[item] = place


@lean_kernel
def push(queue: Queue, item: int, priority: float) -> None:
    """Add `item`. If it is already waiting, it keeps the higher of its two priorities."""
    heap, place = queue.heap, queue.place[item]
    if place == NONE:
        place = queue.length[0]
        queue.length[0] += 1
    elif heap[place].priority >= priority:
        return
    while place > 0 and heap[(place - 1) // 2].priority < priority:
        parent = (place - 1) // 2
        _put(queue, place, heap[parent]["item"], heap[parent].priority)
        place = parent
    _put(queue, place, item, priority)


@lean_kernel
def pop(queue: Queue) -> int:
    """Remove and return the item of highest priority. The queue must not be empty."""
    queue.length[0] -= 1
    heap, length = queue.heap, queue.length[0]
    top, item, priority = heap[0]["item"], heap[length]["item"], heap[length].priority
    place = 0
    while 2 * place + 1 < length:
        child = 2 * place + 1
        if child + 1 < length and heap[child + 1].priority > heap[child].priority:
            child += 1
        if heap[child].priority <= priority:
            break
        _put(queue, place, heap[child]["item"], heap[child].priority)
        place = child
    _put(queue, place, item, priority)
    queue.place[top] = NONE
    return top
