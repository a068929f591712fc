"""A cache for work on tokens that need only be done once for each token type."""

from collections.abc import Callable
from itertools import repeat

import numpy as np

from dctx.runtime.arrays import as_binary, from_binary

MAX_ENTRIES = 100_000


class Memo:
    """A memoised function from the rows of an array to rows of results. It is emptied when it is full."""

    def __init__(self, function: Callable[[np.ndarray], np.ndarray]) -> None:
        self._function = function
        self._places: dict[bytes, int] = {}
        self.results = np.empty(0)

    def __call__(self, types: np.ndarray) -> np.ndarray:
        places = self.places(types)
        return self.results.take(places, axis=0)

    def places(self, types: np.ndarray) -> np.ndarray:
        """Give the position in `results` of each row's result. The positions hold until the next call."""
        distinct = as_binary(types).dictionary_encode()
        rows = from_binary(distinct.dictionary, np.uint8)
        keys = rows.view(f"V{rows.shape[1]}").ravel().tolist()
        if len(self._places) > MAX_ENTRIES:
            self._places.clear()
        places = np.fromiter(map(self._places.get, keys, repeat(-1)), np.int64, len(keys))
        if unseen := [keys[row] for row in np.flatnonzero(places < 0).tolist()]:
            new = {key: place for place, key in enumerate(unseen, len(self._places))}
            self._append(self._function(np.frombuffer(b"".join(new), types.dtype).reshape(len(new), -1)))
            self._places |= new
            places[places < 0] = list(new.values())
        return places.take(distinct.indices.to_numpy())

    def _append(self, rows: np.ndarray) -> None:
        """Store the results for new keys, growing the array if it is too small."""
        start, stop = len(self._places), len(self._places) + len(rows)
        if stop > len(self.results):
            larger = np.empty((min(2 * stop, stop + MAX_ENTRIES // 4), *rows.shape[1:]), rows.dtype)
            if start:
                larger[:start] = self.results[:start]
            self.results = larger
        self.results[start:stop] = rows
