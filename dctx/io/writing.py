"""Writing a file so that it appears whole or not at all, and an older one stays until then."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from fsspec import AbstractFileSystem
from fsspec.compression import compr
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import infer_compression

from dctx.errors import DctxError
from dctx.io.compression import zstd
from dctx.io.files import Location, explaining_access, name_of, suffix_of
from dctx.io.remote import WEB, locate

Writer = TypeVar("Writer")
PARTIAL_SUFFIX = ".partial"
_LIKE_A_DISK = {"ftp", "sftp"}  # unlike a bucket, they have folders, and show a file while it is written


def writer_for(location: Location, writers: Mapping[str, Writer]) -> Writer:
    """Give the writer for the name's suffix, and check that the file can be written."""
    if (suffix := suffix_of(location)) not in writers:
        raise DctxError(
            f"Cannot tell what to write to {name_of(location)}. End its name in {', '.join(writers)}."
        )
    check_writable(location)
    return writers[suffix]


def check_writable(location: Location) -> None:
    with _destination(location) as (filesystem, path):
        if filesystem.isdir(path):
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        if isinstance(filesystem, LocalFileSystem) and Path(path).exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        with replacing(filesystem, trial := _beside(path)):
            pass
        with suppress(PermissionError):  # keys may be allowed to write but not to delete
            filesystem.rm_file(trial)


@contextmanager
def writing(location: Location) -> Iterator[IO[bytes]]:
    """Write a file that the user named, compressed if its name says so."""
    name = name_of(location).lower()
    compress = zstd.ZstdFile if name.endswith((".zst", ".zstd")) else compr[infer_compression(name)]
    with _destination(location) as (filesystem, path), replacing(filesystem, path) as stored:
        file: Any = compress(stored, mode="w")
        with nullcontext() if file is stored else file:
            yield file


@contextmanager
def replacing(filesystem: AbstractFileSystem, path: str, is_durable: bool = True) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of the one at `path` once it has been written without an error.

    Unless it `is_durable`, a power cut may still damage it, and nothing waits for the disk.
    """
    if isinstance(filesystem, LocalFileSystem):
        with _replacing_on_disk(Path(path), is_durable) as file:
            yield file
        return
    with tempfile.TemporaryFile() as staged:  # closing a remote file commits it, even after an error
        yield staged
        staged.seek(0)
        make_parents(filesystem, path)
        target = _beside(path) if is_like_a_disk(filesystem) else path
        with filesystem.open(target, "wb") as file:
            shutil.copyfileobj(staged, file)
    if target != path:
        filesystem.mv(target, path)


def is_like_a_disk(filesystem: AbstractFileSystem) -> bool:
    """Say whether a storage has real folders and shows a file while it is written, unlike a bucket."""
    protocols = filesystem.protocol
    named = {protocols} if isinstance(protocols, str) else set(protocols)
    return isinstance(filesystem, LocalFileSystem) or bool(named & _LIKE_A_DISK)


def make_parents(filesystem: AbstractFileSystem, path: str) -> None:
    if not is_like_a_disk(filesystem) or filesystem.isdir(str(Path(path).parent)):
        return
    for folder in reversed(Path(path).parents[:-1]):
        if not filesystem.isdir(str(folder)):
            try:
                filesystem.mkdir(str(folder), create_parents=False)
            except Exception:  # each storage has its own way to say that another worker was quicker
                filesystem.invalidate_cache()
                if not filesystem.isdir(str(folder)):
                    raise


@contextmanager
def _destination(location: Location) -> Iterator[tuple[AbstractFileSystem, str]]:
    url = os.fspath(location)
    if url.startswith(WEB):
        raise DctxError(f"Cannot write {name_of(url)}: a web address can only be read. Name a file.")
    with explaining_access(url, f"Cannot write {name_of(url)}: its folder cannot be made.", "write"):
        filesystem, path = locate(url)
        yield filesystem, os.path.realpath(path) if isinstance(filesystem, LocalFileSystem) else path


@contextmanager
def _replacing_on_disk(path: Path, is_durable: bool) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(_beside(str(path)))
    try:
        with partial.open("wb") as file:
            with suppress(OSError):  # a private file stays private
                shutil.copymode(path, partial)
            yield file
            if is_durable:
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave the name without the bytes
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _beside(path: str) -> str:
    return f"{path}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}"
