"""The rows of a Gaussian kernel, cut into tiles, computed on first use and kept for a while.

Neighbouring rows share a tile, so most tiles of a narrow kernel's row are zero, and are skipped.
"""

from typing import Any, NamedTuple

import numpy as np

from swarmsvm.engine.compiling import aligned_copy, compiled, inlined, vectorised
from swarmsvm.engine.simd import TILE, double, exp, in_tiles, largest, load, maximum, single, store
from swarmsvm.models.kernels import squared_distances

u64 = np.uint64
# exp(-17.4) is lost when taken from 1 in single precision, and exp(-746) is zero in double.
NEGLIGIBLE_EXPONENT, SINGLE_UNDERFLOW = {4: 17.4, 8: 746.0}, 104.0
# With few features a distance is computed as fast as it is fetched from main memory. So none is
# stored, and little of the kernel is kept: fresh memory costs more than computing a row again.
FEW_FEATURES, CACHE_BYTES = 16, 2**25
FEW_IN_DOUBLE = 64  # those distances take twice the room, and only some candidates need them
LARGEST_SINGLE_FEATURE = 10  # beyond this, one float32 would blur the distance between near rows


class Points(NamedTuple):
    """The rows of the data, as every candidate and thread shares them."""

    columns: np.ndarray  # by tile, then feature, then place in the tile
    remainders: np.ndarray  # what rounding took from large values, or empty
    distances: np.ndarray  # all squared distances, or empty
    nearest: np.ndarray  # the least squared distance from each row to each tile, or 0 until known


class KernelRows(NamedTuple):
    """One gamma's kernel rows."""

    points: Points
    gamma: float
    cutoff: float  # the exponent beyond which an entry is zero
    floor: float  # the entry at that exponent
    needed: np.ndarray  # by tile; the others count as zero
    values: np.ndarray  # a tile of zeros, then one kernel row for each slot, in single precision
    tiles: np.ndarray  # where each tile of each slot starts in ``values``; 0 if it is all zero
    reach: np.ndarray  # for each slot, a bit for each tile that is not all zero
    slot: np.ndarray  # where each row is kept, or -1
    usage: np.ndarray  # the row in each slot, and when it was last used
    counters: np.ndarray  # requests made, slots filled, the next slot to consider for reuse


def tile_points(X: np.ndarray, memory: float, dtype: type) -> Points:
    """Lay out ``X``, a whole number of tiles long, with distances if ``memory`` bytes hold them."""
    n, width = X.shape
    centred = in_tiles(X - np.median(X, axis=0))
    columns = aligned_copy(centred, dtype)
    blurred = dtype is np.float32 and abs(centred).max() > LARGEST_SINGLE_FEATURE
    remainders = aligned_copy((centred - columns)[: None if blurred else 0], dtype)
    distances: np.ndarray = np.empty((0, 0), dtype)
    if (
        width > (FEW_FEATURES if dtype is np.float32 else FEW_IN_DOUBLE)
        and columns.itemsize * n**2 <= memory
    ):
        distances = squared_distances(X, X, dtype)
        np.fill_diagonal(distances, 0)
    return Points(columns, remainders, distances, np.zeros((n, n // TILE), dtype))


def kernel_rows(points: Points, gamma: float, room: np.ndarray, columns: Any = True) -> KernelRows:
    """Start an empty cache of the marked columns. ``room`` must hold two rows and a tile."""
    n, values = len(points.nearest), room.view(np.float32)
    cheap = points.columns.shape[1] <= FEW_FEATURES and points.columns.dtype == np.float32
    most = CACHE_BYTES // 4 if cheap else np.inf
    slots = int(np.clip((min(most, len(values)) - TILE) // n, 2, n))
    values[:TILE] = 0
    tiles, usage = np.empty((slots, n // TILE), u64), np.zeros((2, slots), np.int64)
    cache = (
        values,
        tiles,
        np.empty((slots, -(-n // TILE**2)), u64),
        np.full(n, -1),
        usage,
        np.zeros(3, np.int64),
    )
    cutoff = NEGLIGIBLE_EXPONENT[points.columns.itemsize]
    needed = np.full(n, columns).reshape(-1, TILE).max(axis=1)
    return KernelRows(points, gamma, cutoff, np.exp(-cutoff), needed, *cache)


@inlined
def _distances(points: Points, i: int, tile: int) -> Any:
    if len(points.distances):
        return load(points.distances, i * points.distances.shape[1] + tile * TILE)
    width, squares = points.columns.shape[1], 0 * load(points.columns, 0)
    for k in range(width):
        own, start = (u64(i) // u64(TILE), k, u64(i) % u64(TILE)), (tile * width + k) * TILE
        difference = load(points.columns, start) - points.columns[own]
        if len(points.remainders):
            difference = difference + (load(points.remainders, start) - points.remainders[own])
        squares = squares + difference * difference
    return squares


@vectorised
def _fill_row(rows: KernelRows, i: int) -> None:
    slot, slots = rows.counters[1], len(rows.tiles)
    if slot < slots:
        rows.counters[1] += 1
    else:  # go round the slots, passing over any that was used of late
        slot = rows.counters[2]
        while rows.counters[0] - rows.usage[1, slot] < slots // 2:
            slot = (slot + 1) % slots
        rows.counters[2] = (slot + 1) % slots
        rows.slot[rows.usage[0, slot]] = -1
    rows.slot[i], rows.usage[0, slot] = slot, i
    place, nearest = TILE + slot * len(rows.slot), rows.points.nearest[i]
    cutoff = min(rows.cutoff, SINGLE_UNDERFLOW)
    rows.reach[slot] = 0
    for tile in range(len(nearest)):
        rows.tiles[slot, tile] = 0
        if rows.gamma * nearest[tile] >= cutoff or not rows.needed[tile]:
            continue
        distances = _distances(rows.points, i, tile)
        nearest[tile] = -largest(0 - distances)
        if rows.gamma * nearest[tile] < cutoff:
            # Cut off inside a tile too, or an entry would depend on the class of its neighbours.
            store(rows.values, place, single(maximum(exp(-rows.gamma * distances) - rows.floor, 0)))
            rows.tiles[slot, tile] = place
            rows.reach[slot, tile // TILE] |= u64(1) << u64(tile % TILE)
            place += TILE


@inlined
def row(rows: KernelRows, i: int) -> np.ndarray:
    """Return row i's tiles. They stay in place until at least one other row has been asked for."""
    if rows.slot[i] < 0:
        _fill_row(rows, np.int64(i))  # one type, so that it is compiled once
    rows.counters[0] += 1
    rows.usage[1, rows.slot[i]] = rows.counters[0]
    return rows.tiles[rows.slot[i]]


@inlined
def entry(rows: KernelRows, K_i: np.ndarray, j: int) -> Any:
    """Return entry j of the row whose tiles are ``K_i``."""
    return rows.values[K_i[u64(j) // u64(TILE)] + u64(j) % u64(TILE)]


@vectorised
def gather(rows: KernelRows, which: np.ndarray, wanted: np.ndarray, out: np.ndarray) -> None:
    """Write ``K[which][:, wanted]`` to the first rows and columns of ``out``."""
    for k in range(len(which)):
        K_i = row(rows, which[k])
        for t in range(len(wanted)):
            out[k, t] = entry(rows, K_i, wanted[t])


@compiled(allocates=True)
def extract(rows: KernelRows, part: np.ndarray) -> KernelRows:
    """Return a full cache of the kernel among the rows ``part`` alone."""
    m, tiles = len(part), -(-len(part) // TILE)
    values = np.zeros((m, tiles * TILE), np.float32)
    gather(rows, part, part, values)
    starts = np.arange(0, values.size, TILE).astype(u64).reshape(m, tiles)
    cache = (
        values.ravel(),
        starts,
        starts,
        np.arange(m),
        np.zeros((2, m), np.int64),
        rows.counters.copy(),
    )
    return KernelRows(*rows[:5], *cache)


@compiled()
def subtract_row(rows: KernelRows, i: int, times: float, tiles: Any, out: np.ndarray) -> None:
    """Take a multiple of row i from those tiles of ``out``, in double precision."""
    K_i = row(rows, i)
    for tile in tiles:
        K = double(load(rows.values, K_i[tile]))
        store(out, tile * TILE, load(out, tile * TILE) - times * K)
