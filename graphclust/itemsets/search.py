"""The depth-first search for frequent sets, as a kernel that can pause and resume.

Items are numbered by rising count. The search under one *root* item sees only the rows that hold
it, as one bit set per item (Eclat, Zaki 2000). A *frame* stands for one set, the *head*, and lists
the items that are frequent together with it. Those from its cursor on may still be added. Those
before it had their turn, and stay only to tell whether the head is closed or maximal, so that no
found set is ever looked up again (LCM, Uno, Kiyomi and Arimura 2004).
"""

from typing import Any, NamedTuple

import numpy as np

from graphclust.algorithms.popcount import count_bits
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Array, Ints

ALL, CLOSED, MAXIMAL = range(3)
DONE, PAUSED, CRAMPED = range(3)
# A frame lists the entries BEGIN to END, branches on those before STOP and reserves up to FREE.
BEGIN, CURSOR, STOP, END, FREE, SIZE, COUNT = range(7)
# KEPT items of the head are those of the last set written. WANTED entries did not fit.
ROOT, DEPTH, WORDS, KEPT, WRITTEN, N_SETS, N_ITEMS, WANTED = range(8)
STEPS_PER_CALL = 10**8


class Database(NamedTuple):
    """The rows of each item, and the items of each row in rising order."""

    item_offsets: Ints
    rows: Ints
    row_offsets: Ints
    items: Ints


class Goal(NamedTuple):
    kind: int
    min_count: int
    min_size: int
    max_size: int
    stride: int  # from one root to the next


class Workspace(NamedTuple):
    """All that a paused search remembers. Entry 0 of ``bits`` is scratch."""

    state: Ints
    frames: Ints
    head: Ints
    keys: Ints  # per entry: its count in the high half, its item in the low half
    slots: Ints  # per entry: which of the bit sets is its own
    bits: Array
    tally: Ints  # per item; zero between roots
    seen: Ints


@kernel
def advance(database: Database, goal: Goal, space: Workspace, out: Ints) -> int:
    """Search on. Each set goes to ``out`` as its count, its size, KEPT and its other items."""
    state, frames, head, keys, slots, bits, _, _ = space
    n_steps = 0
    while n_steps < STEPS_PER_CALL and state[WRITTEN] + len(head) + 3 <= len(out):
        depth = state[DEPTH]
        if depth >= 0 and frames[depth, CURSOR] >= frames[depth, STOP]:
            state[DEPTH] -= 1
            continue
        if depth >= 0:
            cost = _extend(goal, state, frames, head, keys, slots, bits)
        elif state[ROOT] < len(database.item_offsets) - 1:
            cost = _project(database, goal, space)
        else:
            return DONE
        if cost < 0:
            return CRAMPED
        n_steps += cost
        state[DEPTH] = depth = depth + 1
        _sort(keys, slots, frames[depth, CURSOR], frames[depth, END])
        size, count = frames[depth, SIZE], frames[depth, COUNT]
        if goal.kind != ALL:
            size, count = _complete(goal, state[WORDS], frames[depth], head, keys, slots, bits)
        if goal.min_size <= size <= goal.max_size:
            _write(state, head, size, count, out)
        n_left = frames[depth, END] - frames[depth, CURSOR]
        if not goal.min_size - n_left <= frames[depth, SIZE] < goal.max_size:
            state[DEPTH] -= 1
    return PAUSED


@kernel
def _project(database: Database, goal: Goal, space: Workspace) -> int:
    """Make the frame of the next root. Return the steps taken, or -1 for lack of room."""
    item_offsets, rows, row_offsets, items = database
    state, frames, head, keys, slots, bits, tally, seen = space
    root = state[ROOT]
    lowest = root if goal.kind == ALL else 0
    own = rows[item_offsets[root] : item_offsets[root + 1]]
    n_seen = n_steps = 0
    for row in own:
        at, first = row_offsets[row + 1] - 1, row_offsets[row]
        n_steps += at - first + 1
        while at >= first and items[at] >= lowest:
            item = np.uint32(items[at])
            seen[n_seen] = item
            n_seen += tally[item] == 0
            tally[item] += 1
            at -= 1
    tally[root] = n_frequent = n_before = 0
    for item in seen[:n_seen]:
        if tally[item] >= goal.min_count:
            seen[n_frequent] = item
            n_frequent, n_before = n_frequent + 1, n_before + (item < root)
        else:
            tally[item] = 0
    needs_bits = goal.kind != ALL or goal.max_size > 2
    state[WORDS] = words = (len(own) + 63) // 64 if needs_bits else 0
    fits = _has_room(state, 1 + n_frequent, len(keys), len(bits))
    if fits:
        before, after = 1, 1 + n_before
        for item in seen[:n_frequent]:
            entry = before if item < root else after
            before, after = before + (item < root), after + (item > root)
            keys[entry], slots[entry] = np.int64(tally[item]) << 32 | item, entry
            tally[item] = entry
        for word in range(after * words):
            bits[word] = 0
        for position in range(len(own) if needs_bits and n_frequent else 0):
            at, first = row_offsets[own[position] + 1] - 1, row_offsets[own[position]]
            word, bit = position >> 6, np.uint64(1) << np.uint64(position & 63)
            while at >= first and items[at] >= lowest:  # rare items land in the scratch entry
                bits[np.uint64(tally[np.uint32(items[at])] * words + word)] |= bit
                at -= 1
        head[0], state[KEPT], state[ROOT] = root, 0, root + goal.stride
        _open(frames, 0, 1, before, after, 1, len(own))
    for item in seen[:n_frequent]:
        tally[item] = 0
    return 4 * n_steps if fits else -1


@kernel
def _extend(
    goal: Goal, state: Ints, frames: Ints, head: Ints, keys: Ints, slots: Ints, bits: Array
) -> int:
    """Add the item at the cursor, in a new frame. Return the steps, or -1 for lack of room."""
    depth, words = state[DEPTH], state[WORDS]
    cursor, size, begin = frames[depth, CURSOR], frames[depth, SIZE], frames[depth, FREE]
    first = cursor + 1 if goal.kind == ALL else frames[depth, BEGIN]
    last = first if goal.kind == ALL and size + 1 == goal.max_size else frames[depth, END]
    if not _has_room(state, begin + last - first, len(keys), len(bits)):
        return -1
    count, tail, end = keys[cursor] >> 32, begin, begin
    for entry in range(first, last):
        if entry == cursor:
            continue
        shared = _intersect(bits, slots[cursor], slots[entry], end, words)
        if shared >= goal.min_count:
            keys[end], slots[end] = shared << 32 | _item(keys[entry]), end
            end, tail = end + 1, tail + (entry < cursor)
            if entry < cursor and shared == count:  # nothing below can be closed
                break
    head[size], state[KEPT] = _item(keys[cursor]), min(state[KEPT], size)
    frames[depth, CURSOR] += 1
    _open(frames, depth + 1, begin, tail, end, size + 1, count)
    return (last - first + 1) * (words + 8)


@kernel
def _complete(
    goal: Goal, words: int, frame: Ints, head: Ints, keys: Ints, slots: Ints, bits: Array
) -> tuple[int, int]:
    """Grow the head into the frame's closed or maximal set. Return its size (or 0) and count."""
    size, count, cursor, stop = frame[SIZE], frame[COUNT], frame[CURSOR], frame[END]
    for entry in range(frame[BEGIN], cursor):
        if keys[entry] >> 32 == count:
            frame[STOP] = cursor
            return 0, count
    while stop > cursor and keys[stop - 1] >> 32 == count:
        head[size], size, stop = _item(keys[stop - 1]), size + 1, stop - 1
    frame[SIZE], frame[STOP], frame[END] = size, stop, stop
    if goal.kind == CLOSED:
        return size, count
    # Take items greedily and move them last. Any other maximal set needs one of the rest.
    for word in range(words):
        bits[word] = ~np.uint64(0)
    for entry in range(stop - 1, cursor - 1, -1):
        key, slot = keys[entry], slots[entry]
        if _count_in_scratch(bits, slot, words) >= goal.min_count:
            count = _intersect(bits, 0, slot, 0, words)
            head[size], size, stop = _item(key), size + 1, stop - 1
            for later in range(entry, stop):
                keys[later], slots[later] = keys[later + 1], slots[later + 1]
            keys[stop], slots[stop] = key, slot
    frame[STOP] = stop
    for entry in range(cursor - 1, frame[BEGIN] - 1, -1):
        if _count_in_scratch(bits, slots[entry], words) >= goal.min_count:
            return 0, count
    return size, count


@kernel
def _open(frames: Ints, depth: int, begin: int, tail: int, end: int, size: int, count: int) -> None:
    frames[depth, BEGIN], frames[depth, CURSOR] = begin, tail
    frames[depth, STOP] = frames[depth, END] = frames[depth, FREE] = end
    frames[depth, SIZE], frames[depth, COUNT] = size, count


@kernel
def _has_room(state: Ints, n_entries: int, most_entries: int, most_words: int) -> bool:
    state[WANTED] = n_entries
    return n_entries <= most_entries and n_entries * state[WORDS] <= most_words


@kernel
def _write(state: Ints, head: Ints, size: int, count: int, out: Ints) -> None:
    at, kept = state[WRITTEN], state[KEPT]
    out[at], out[at + 1], out[at + 2] = count, size, kept
    for position in range(kept, size):
        out[at + 3 + position - kept] = head[position]
    state[WRITTEN], state[KEPT] = at + 3 + size - kept, size
    state[N_SETS] += 1
    state[N_ITEMS] += size


@kernel
def unpack(stream: Ints, columns: Ints, counts: Ints, sizes: Ints, items: Ints) -> None:
    """Spell out the sets that `advance` wrote, each as its columns in rising order."""
    current, added_at = np.empty(len(columns), np.int32), np.empty(len(columns), np.int32)
    at = filled = size = 0
    for index in range(len(counts)):
        kept, n_old, size = stream[at + 2], size, 0
        for old in range(n_old):
            current[size], added_at[size] = current[old], added_at[old]
            size += added_at[old] < kept
        counts[index], sizes[index], size = stream[at], stream[at + 1], stream[at + 1]
        for position in range(kept, size):
            column, slot = columns[stream[at + 3 + position - kept]], position
            while slot > 0 and current[slot - 1] > column:
                current[slot], added_at[slot] = current[slot - 1], added_at[slot - 1]
                slot -= 1
            current[slot], added_at[slot] = column, position
        for position in range(size):
            items[filled + position] = current[position]
        at, filled = at + 3 + size - kept, filled + size


@kernel
def _sort(keys: Ints, slots: Ints, start: int, stop: int) -> None:
    """Shell sort: the rarest item first keeps the frames below it short."""
    gap = stop - start
    while gap > 1:
        gap = max(1, gap // 3)
        for entry in range(start + gap, stop):
            key, slot, at = keys[entry], slots[entry], entry
            while at - gap >= start and keys[at - gap] > key:
                keys[at], slots[at] = keys[at - gap], slots[at - gap]
                at -= gap
            keys[at], slots[at] = key, slot


@kernel
def _item(key: int) -> int:
    return key & 0xFFFFFFFF


@kernel
def _intersect(bits: Array, left: int, right: int, target: int, words: int) -> int:
    # Unsigned indices need no test for a negative one, which lets the loop vectorize.
    a, b, into = np.uint64(left * words), np.uint64(right * words), np.uint64(target * words)
    count = 0
    for word in range(np.uint64(words)):
        bits[into + word] = both = bits[a + word] & bits[b + word]
        count += _count_bits(both)
    return count


@kernel
def _count_in_scratch(bits: Array, slot: int, words: int) -> int:
    start, count = np.uint64(slot * words), 0
    for word in range(np.uint64(words)):
        count += _count_bits(bits[word] & bits[start + word])
    return count


@kernel
def _count_bits(word: Any) -> Any:
    """Return a signed count, since an unsigned one would turn sums into floats."""
    return np.int64(count_bits(word))
