"""The products that weigh many vectors at once. Importing this module loads Numba."""

from collections.abc import Sequence

import numpy as np

from dctx.runtime.arrays import LANES
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import broadcast, load, multiply_add, total

ROWS_IN_CACHE = 128
"""The rows of a dense table are taken so many at a time, which stay in the processor's cache."""
FEWEST_QUERIES_FOR_BLAS = 32


def products_with_rows(
    queries: Sequence[np.ndarray], table: np.ndarray, rows: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Return `queries @ table[rows].T` for each group of queries, whose own `rows` must rise."""
    few = [group for group, own in enumerate(queries) if len(own) < FEWEST_QUERIES_FOR_BLAS]
    together = _of_small_groups([queries[at] for at in few], table, [rows[at] for at in few]) if few else []
    found = dict(zip(few, together, strict=True))
    return [found[at] if at in found else _by_blas(own, table, rows[at]) for at, own in enumerate(queries)]


def _by_blas(queries: np.ndarray, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    slabs = np.split(rows, range(ROWS_IN_CACHE, len(rows), ROWS_IN_CACHE))
    return np.vstack([table.take(slab, axis=0) @ queries.T for slab in slabs]).T


def _of_small_groups(
    queries: Sequence[np.ndarray], table: np.ndarray, rows: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Go through the table once for all the groups, whose time would go to fetching its rows."""
    heights, widths = (np.array([0, *map(len, each)]) for each in (queries, rows))
    starts = np.stack([heights, widths, heights * widths]).cumsum(axis=1)
    out = np.empty(starts[2, -1], np.float32)
    _multiply_groups(np.vstack(queries), table, np.concatenate(rows), starts, out)
    return [
        own.reshape(height, -1)
        for own, height in zip(np.split(out, starts[2, 1:-1]), heights[1:], strict=True)
    ]


@kernel
def _multiply_groups(
    queries: np.ndarray, table: np.ndarray, rows: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    first_query, first_row, first_cell = starts[0], starts[1], starts[2]
    reached, whole = first_row.copy(), table.shape[1] // LANES * LANES
    for edge in range(ROWS_IN_CACHE, len(table) + ROWS_IN_CACHE, ROWS_IN_CACHE):
        for group in range(len(reached) - 1):
            at, stop = reached[group], first_row[group + 1]
            while at < stop and rows[at] < edge:
                # Four rows at a time, of which the last may be repeated.
                places = at, min(at + 1, stop - 1), min(at + 2, stop - 1), min(at + 3, stop - 1)
                row0, row1, row2, row3 = rows[places[0]], rows[places[1]], rows[places[2]], rows[places[3]]
                cell = first_cell[group] - first_row[group]
                for query in range(first_query[group], first_query[group + 1]):
                    dot0 = dot1 = dot2 = dot3 = broadcast(np.float32(0))
                    for k in range(0, whole, LANES):
                        own = load(queries, query, k)
                        dot0 = multiply_add(own, load(table, row0, k), dot0)
                        dot1 = multiply_add(own, load(table, row1, k), dot1)
                        dot2 = multiply_add(own, load(table, row2, k), dot2)
                        dot3 = multiply_add(own, load(table, row3, k), dot3)
                    sum0, sum1, sum2, sum3 = total(dot0), total(dot1), total(dot2), total(dot3)
                    for k in range(np.uint32(whole), np.uint32(table.shape[1])):
                        sum0, sum1 = (
                            sum0 + queries[query, k] * table[row0, k],
                            sum1 + queries[query, k] * table[row1, k],
                        )
                        sum2, sum3 = (
                            sum2 + queries[query, k] * table[row2, k],
                            sum3 + queries[query, k] * table[row3, k],
                        )
                    out[cell + places[0]], out[cell + places[1]] = sum0, sum1
                    out[cell + places[2]], out[cell + places[3]] = sum2, sum3
                    cell += stop - first_row[group]
                at += 4
            reached[group] = at
