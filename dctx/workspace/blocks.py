"""The Parquet layouts of sparse blocks and dense factors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from dctx.io.folder import Folder


def write_sparse(folder: Folder, name: str, block: csr_array, facts: Mapping[str, Any] | None = None) -> None:
    """Store a block as (row, column, value) in row order, which any Parquet reader can use."""
    rows = np.repeat(np.arange(block.shape[0], dtype=np.int32), np.diff(block.indptr))
    table = _without_nulls(row=rows, column=block.indices.astype(np.int32, copy=False), value=block.data)
    packed = "BYTE_STREAM_SPLIT" if block.dtype.kind == "f" else "DELTA_BINARY_PACKED"
    folder.write_table(
        name,
        table,
        {"shape": [int(size) for size in block.shape], "nonzeros": int(block.nnz), **(facts or {})},
        use_dictionary=False,
        column_encoding={"row": "PLAIN", "column": "DELTA_BINARY_PACKED", "value": packed},
        # Packed columns and counts would shrink by an eighth, and take half as long again to write.
        compression={"row": "lz4", "column": "none", "value": "zstd" if block.dtype.kind == "f" else "none"},
    )


def read_sparse(folder: Folder, name: str, shape: tuple[int, int]) -> csr_array:
    rows, columns, values = (column.to_numpy() for column in folder.read_table(name).columns)
    starts = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((values, columns, starts), shape=shape)


def write_dense(
    folder: Folder, name: str, matrix: np.ndarray, facts: Mapping[str, Any] | None = None
) -> None:
    """Store a float32 matrix as one column in row order: lists of floats read several times slower."""
    table = _without_nulls(value=np.ascontiguousarray(matrix, dtype=np.float32).ravel())
    facts = {"shape": list(matrix.shape), **(facts or {})}
    table = table.replace_schema_metadata({"columns": str(matrix.shape[1])})
    folder.write_table(name, table, facts, use_dictionary=False, compression="lz4")


def read_dense(folder: Folder, name: str) -> np.ndarray:
    """Read a stored matrix, as a read-only array."""
    table = folder.read_table(name)
    return table["value"].to_numpy().reshape(-1, int(table.schema.metadata[b"columns"]))


def _without_nulls(**columns: np.ndarray) -> pa.Table:
    """Make a table whose columns cannot be null, so that Parquet keeps no flag for each value."""
    fields = [
        pa.field(name, pa.from_numpy_dtype(each.dtype), nullable=False) for name, each in columns.items()
    ]
    return pa.table(columns, pa.schema(fields))
