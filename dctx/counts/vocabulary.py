"""The labels of a matrix's rows or columns."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Vocabulary:
    """Names in order of falling frequency, and how often each was seen."""

    def __init__(self, names: list[str], counts: np.ndarray) -> None:
        self.names = names
        self.counts = counts

    @cached_property
    def index(self) -> dict[str, int]:
        """The position of each name."""
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self.index

    def rows(self, names: Iterable[str]) -> np.ndarray:
        """Find each name's position, or -1."""
        return np.array([self.index.get(name, -1) for name in names], np.int64)

    def known_rows(self, names: Iterable[str]) -> np.ndarray:
        """Find the positions of those names that are known."""
        return np.array([row for row in map(self.index.get, names) if row is not None], np.int64)


def positions(texts: pa.Array, among: pa.Array) -> np.ndarray:
    """Find the position of each of `texts` in `among`, or -1."""
    return np.asarray(pc.index_in(texts, among).fill_null(-1))
