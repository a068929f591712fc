"""A folder on any fsspec file system, whose files appear whole or not at all."""

import errno
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from dctx.errors import DamagedFileError, DctxError

FACTS_KEY = b"dctx"
PARTIAL_SUFFIX = ".partial"


@dataclass(frozen=True)
class Folder:
    """Only an address, so it is cheap to send to a task. File names may contain slashes."""

    url: str

    @staticmethod
    def at(location: str | os.PathLike[str]) -> "Folder":
        """The folder at a URL or a path, made absolute so that workers agree on it."""
        text = os.fspath(location)
        return Folder(text.rstrip("/") if "://" in text else str(Path(text).expanduser().absolute()))

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.url}/{name}")

    @property
    def is_local(self) -> bool:
        return isinstance(self.locate()[0], LocalFileSystem)

    def locate(self, name: str = "") -> tuple[fsspec.AbstractFileSystem, str]:
        filesystem, root = fsspec.core.url_to_fs(self.url)
        filesystem.invalidate_cache()  # other processes write here too
        return filesystem, f"{root}/{name}" if name else root

    def size(self, name: str) -> int | None:
        """The size in bytes, or None where there is no such file."""
        filesystem, path = self.locate(name)
        try:
            return int(filesystem.size(path))
        except FileNotFoundError:
            return None

    def names(self) -> list[str]:
        """What is directly inside. A bucket's listing can lag, so no result may depend on this."""
        filesystem, path = self.locate()
        try:
            return sorted(entry.rstrip("/").rpartition("/")[2] for entry in filesystem.ls(path, detail=False))
        except FileNotFoundError:
            return []

    def remove(self, name: str = "") -> None:
        """Delete a file or a subfolder, or with no name this folder, if it is there."""
        filesystem, path = self.locate(name)
        with suppress(FileNotFoundError):
            filesystem.rm(path, recursive=True)

    def read_bytes(self, name: str) -> bytes:
        filesystem, path = self.locate(name)
        return bytes(filesystem.cat_file(path))

    def write_bytes(self, name: str, data: bytes | memoryview) -> None:
        filesystem, path = self.locate(name)
        with self._explaining_full_disk(name):
            if isinstance(filesystem, LocalFileSystem):
                _replace_file(Path(path), data)
            else:
                filesystem.pipe_file(path, bytes(data))

    def create(self, name: str, data: bytes) -> bool:
        """Write a file only if there is none, and say whether this call was the one that did."""
        filesystem, path = self.locate(name)
        if isinstance(filesystem, LocalFileSystem):
            filesystem.makedirs(Path(path).parent, exist_ok=True)
        try:
            with self._explaining_full_disk(name), filesystem.open(path, "xb") as file:
                file.write(data)
        except FileExistsError:
            return False
        return True

    def read_json(self, name: str) -> Any:
        with self._explaining_damage(name):
            return json.loads(self.read_bytes(name))

    def write_json(self, name: str, value: Any) -> None:
        self.write_bytes(name, json.dumps(value, indent=1, ensure_ascii=False).encode())

    def write_table(
        self, name: str, table: pa.Table, facts: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        """Write Parquet, with `facts` about it in its footer. `options` go to `ParquetWriter`."""
        self.write_row_groups(name, [table], facts, **options)

    def write_row_groups(
        self, name: str, groups: Iterable[pa.Table], facts: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        """Write one Parquet file in which each table, even an empty one, is exactly one row group."""
        tables = list(groups)
        sink = pa.BufferOutputStream()
        options = {"compression": "zstd", "write_statistics": False, "write_page_checksum": True, **options}
        with pq.ParquetWriter(sink, tables[0].schema, **options) as writer:
            for table in tables:
                writer.write_table(table, row_group_size=max(1, len(table)))
            writer.add_key_value_metadata({FACTS_KEY: json.dumps(facts or {})})
        self.write_bytes(name, memoryview(sink.getvalue()))

    def read_table(
        self, name: str, columns: Sequence[str] | None = None, row_groups: Sequence[int] | None = None
    ) -> pa.Table:
        """Read Parquet. A missing, truncated or corrupt file is an error that names it."""
        with self._parquet(name) as file:
            if row_groups is None:
                return file.read(columns, use_threads=False)
            return file.read_row_groups(row_groups, columns, use_threads=False)

    def facts(self, name: str) -> dict[str, Any] | None:
        """The facts written with a table, or None if it has yet to be written whole.

        A task asks this first, and so does nothing when a rerun finds its output in place.
        """
        try:
            with self._parquet(name) as file:
                return dict(json.loads(file.metadata.metadata[FACTS_KEY]))
        except DamagedFileError:
            return None

    @contextmanager
    def _parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        filesystem, path = self.locate(name)
        local = isinstance(filesystem, LocalFileSystem)
        with self._explaining_damage(name), pa.OSFile(path) if local else filesystem.open(path) as source:
            yield pq.ParquetFile(source, page_checksum_verification=True)

    @contextmanager
    def _explaining_damage(self, name: str) -> Iterator[None]:
        remedy = "`dctx run` on this workspace to rebuild it."
        try:
            yield
        except FileNotFoundError as error:
            raise DamagedFileError(f"{self.url}/{name} is missing. Run {remedy}") from error
        except (ValueError, OSError) as error:
            # Arrow reports bad pages as a bare OSError; permissions and networks give an errno or a subclass.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            raise DamagedFileError(
                f"{self.url}/{name} is damaged ({error}). Delete it, and run {remedy}"
            ) from error

    @contextmanager
    def _explaining_full_disk(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise DctxError(
                f"No space left to write {self.url}/{name}. Finished work is kept: "
                "free some space and run the same command again."
            ) from error


def _replace_file(path: Path, data: bytes | memoryview) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name without the bytes
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
