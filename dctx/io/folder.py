"""A folder on any fsspec file system, whose files appear whole or not at all."""

import errno
import glob
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import IO, Any, TypeVar

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from dctx.errors import Command, DamagedFileError, DctxError, Remedy
from dctx.io.copies import read_through_cache
from dctx.io.files import Location
from dctx.io.footers import BLANK_SEAL, FACTS_KEY, SEAL_KEY, open_checked, seal
from dctx.io.remote import check_reachable, locate, patiently, refuse_credentials, s3_answer
from dctx.io.writing import is_like_a_disk, make_parents, replacing

Result = TypeVar("Result")
Fill = Callable[[IO[bytes]], object]
"""A function that writes the contents of a file, which on a disk are then never held in memory."""


@dataclass(frozen=True)
class Folder:
    """A folder's address, which is cheap to send to a task. File names may contain slashes."""

    url: str
    is_durable: bool = field(default=True, compare=False, repr=False)
    """Whether a write waits for the disk. A table that can be made again need not, since damage shows."""

    @staticmethod
    def at(location: Location) -> "Folder":
        """Name a folder by a URL that answers, or by a path, made absolute so that workers agree on it."""
        text = os.fspath(location)
        if "://" not in text:
            return Folder(str(Path(text).expanduser().absolute()))
        refuse_credentials(text)
        if glob.has_magic(text):  # fsspec would delete whatever the pattern matches
            raise DctxError(f"{text} is a pattern. Name a folder without *, ? or [ in its URL.")
        check_reachable(text)
        return Folder(text.rstrip("/"))

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.url}/{name}")

    @property
    def unsynced(self) -> "Folder":
        """This folder, for writing tables that are soon deleted."""
        return Folder(self.url, is_durable=False)

    @property
    def is_local(self) -> bool:
        return isinstance(self.locate()[0], LocalFileSystem)

    def locate(self, name: str = "") -> tuple[fsspec.AbstractFileSystem, str]:
        filesystem, root = locate(self.url)
        filesystem.invalidate_cache()  # other processes write here too
        return filesystem, f"{root}/{name}" if name else root

    def size(self, name: str) -> int | None:
        """Give a file's size in bytes, or None where there is no such file."""
        try:
            return int(self._access(name, lambda filesystem, path: filesystem.size(path)))
        except FileNotFoundError:
            return None

    def names(self) -> list[str]:
        """List what is directly inside. A bucket's listing can lag, so no result may depend on this."""
        try:
            entries = self._access("", lambda filesystem, path: filesystem.ls(path, detail=False))
        except FileNotFoundError:
            return []
        return sorted(entry.rstrip("/").rpartition("/")[2] for entry in entries)

    def remove(self, name: str = "") -> None:
        """Delete a file or a subfolder, or with no name this folder, if it is there."""
        with suppress(FileNotFoundError):
            self._access(name, _remove)

    def read_bytes(self, name: str) -> bytes:
        return bytes(self._access(name, lambda filesystem, path: filesystem.cat_file(path)))

    def write_bytes(self, name: str, data: bytes | memoryview) -> None:
        self._write(name, lambda file: file.write(data))

    def create(self, name: str, data: bytes) -> bool:
        """Write a file only if there is none, and say whether this call was the one that did."""
        try:
            with self._explaining_full_disk(name):
                self._access(name, lambda filesystem, path: _create_file(filesystem, path, data))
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
            writer.add_key_value_metadata({FACTS_KEY: json.dumps(facts or {}), SEAL_KEY: BLANK_SEAL})
        seal(file := memoryview(sink.getvalue()))
        self.write_bytes(name, file)

    def read_table(
        self, name: str, columns: Sequence[str] | None = None, row_groups: Sequence[int] | None = None
    ) -> pa.Table:
        """Read Parquet. A missing, truncated or corrupt file is an error that names it."""

        def read(file: pq.ParquetFile) -> pa.Table:
            groups = range(file.num_row_groups) if row_groups is None else row_groups
            table = file.read_row_groups(groups, columns, use_threads=False)
            if len(table) != (written := sum(file.metadata.row_group(group).num_rows for group in groups)):
                raise ValueError(f"it gives {len(table):,} rows of {written:,}")
            return table

        return self._read_parquet(name, read, whole=row_groups is None)

    def write_arrow(self, name: str, batch: pa.RecordBatch) -> None:
        """Write an uncompressed Arrow IPC file, for `map_arrow`."""

        def fill(file: IO[bytes]) -> None:
            with pa.ipc.new_file(file, batch.schema) as writer:
                writer.write_batch(batch)

        self._write(name, fill)

    def map_arrow(self, name: str) -> pa.RecordBatch:
        """Memory-map an Arrow IPC file or, if it is remote, this host's copy of it."""

        def parse(source: pa.NativeFile) -> pa.RecordBatch:
            batch = pa.ipc.open_file(source).get_batch(0)
            batch.validate()
            return batch

        def fetch(filesystem: fsspec.AbstractFileSystem, path: str) -> pa.RecordBatch:
            if not isinstance(filesystem, LocalFileSystem):
                return read_through_cache(filesystem, path, parse, mapped=True)
            with pa.memory_map(path) as source:
                return parse(source)

        with self._explaining_damage(name):
            return self._access(name, fetch)

    def facts(self, name: str) -> dict[str, Any] | None:
        """Give the facts written with a table, or None if it has yet to be written whole."""
        try:
            return self._read_parquet(
                name, lambda file: dict(json.loads(file.metadata.metadata[FACTS_KEY])), whole=False
            )
        except DamagedFileError:
            return None

    def has_tables(self, *names: str) -> bool:
        """Say whether these tables are written whole, so that a task which runs again can skip its work."""
        return all(self.facts(name) is not None for name in names)

    def _access(self, name: str, operation: Callable[[fsspec.AbstractFileSystem, str], Result]) -> Result:
        if "://" not in self.url:
            return operation(*self.locate(name))
        return patiently(f"{self.url}/{name}", lambda: operation(*self.locate(name)))

    def _read_parquet(self, name: str, read: Callable[[pq.ParquetFile], Result], *, whole: bool) -> Result:
        """Read a Parquet file. A remote one is cached if it is needed `whole`, and else fetched in parts."""

        def parse(source: Any) -> Result:
            return read(open_checked(source))

        def fetch(filesystem: fsspec.AbstractFileSystem, path: str) -> Result:
            local = isinstance(filesystem, LocalFileSystem)
            if whole and not local:
                return read_through_cache(filesystem, path, parse)
            with pa.OSFile(path) if local else filesystem.open(path, cache_type="none") as source:
                return parse(source)

        with self._explaining_damage(name):
            return self._access(name, fetch)

    def _write(self, name: str, fill: Fill) -> None:
        with self._explaining_full_disk(name):
            self._access(
                name, lambda filesystem, path: _replace_file(filesystem, path, fill, self.is_durable)
            )

    @contextmanager
    def _explaining_damage(self, name: str) -> Iterator[None]:
        remedy = Remedy("Run {} on this workspace to rebuild it.", Command("run"))
        try:
            yield
        except FileNotFoundError as error:
            raise DamagedFileError(f"{self.url}/{name} is missing.", remedy) from error
        except (ValueError, OSError, KeyError, NotImplementedError, pa.ArrowTypeError) as error:
            # Arrow reports bad pages as a bare OSError; permissions and networks give an errno or a subclass.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            raise DamagedFileError(f"{self.url}/{name} is damaged ({error}).", remedy) from error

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


def _remove(filesystem: fsspec.AbstractFileSystem, path: str) -> None:
    if is_like_a_disk(filesystem) and filesystem.isfile(path):  # an FTP server may list it as a folder
        filesystem.rm_file(path)
    else:
        filesystem.rm(path, recursive=True)


def _create_file(filesystem: fsspec.AbstractFileSystem, path: str, data: bytes) -> None:
    make_parents(filesystem, path)
    if isinstance(filesystem, LocalFileSystem):
        with filesystem.open(path, "xb") as file:
            file.write(data)
        return
    try:
        filesystem.pipe_file(path, data, mode="create")
    except OSError as error:
        if s3_answer(error)[0] == HTTPStatus.PRECONDITION_FAILED:  # s3fs knows only Amazon's wording of it
            raise FileExistsError(path) from None
        raise


def _replace_file(filesystem: fsspec.AbstractFileSystem, path: str, fill: Fill, is_durable: bool) -> None:
    if is_like_a_disk(filesystem):
        with replacing(filesystem, path, is_durable) as file:
            fill(file)
    else:
        fill(contents := io.BytesIO())
        filesystem.pipe_file(path, contents.getvalue())
