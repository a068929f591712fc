"""Guessing how many tokens some files hold, from the start of a few of them."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from dctx.errors import DctxError
from dctx.ingest.files import CorpusFile
from dctx.ingest.reading import Reader
from dctx.ingest.shards.bundles import Bundle
from dctx.runtime.tasks import run_tasks
from dctx.runtime.workers import Cluster

FILES_SAMPLED, BYTES_SAMPLED, SECONDS_FOR_A_FILE = 6, 4_000_000, 0.5
BYTES_IN_A_TOKEN, TOKENS_IN_A_LINE = 5.6, 0.95
"""The first is for raw text, and the second for a format with a token on each line."""


class Reading(NamedTuple):
    """About how many tokens a corpus has, and how many of them have yet to be read, and to be parsed."""

    tokens: float
    to_read: float = 0
    to_parse: float = 0


def foresee(cluster: Cluster, bundles: Sequence[Bundle], unfinished: Collection[Bundle]) -> Reading:
    """Sample files at even steps through the corpus's bytes, so that each stands for an equal share."""
    files = [(bundle, file) for bundle in bundles for file in bundle.files]
    ends = np.cumsum([file.size for _, file in files])
    drawn = np.searchsorted(ends, (np.arange(FILES_SAMPLED) + 0.5) * ends[-1] / FILES_SAMPLED)
    places, times = np.unique(drawn, return_counts=True)
    tasks = [(files[place][0].reader, files[place][1]) for place in places]
    density = np.average(
        run_tasks(cluster, "Sampling files", _tokens_in_a_byte, tasks, unit="files"), None, times
    )
    to_parse = sum(bundle.size for bundle in unfinished if bundle.reader.pipeline)
    to_read = sum(bundle.size for bundle in unfinished) - to_parse
    return Reading(*(float(density * size) for size in (ends[-1], to_read, to_parse)))


def _tokens_in_a_byte(reader: Reader, file: CorpusFile) -> float:
    tokens, size, deadline = 0.0, 0, time.monotonic() + SECONDS_FOR_A_FILE
    with suppress(DctxError), reader.open(file) as stored:  # what is wrong with it is said when it is read
        for piece in reader.cut(file, stored, reader.bad_records(file), BYTES_SAMPLED // 16):
            size += len(piece.data)
            if reader.layout.columns:
                tokens += piece.data.count(b"\n") * TOKENS_IN_A_LINE
            else:
                tokens += len(piece.data) / BYTES_IN_A_TOKEN
            if size >= BYTES_SAMPLED or time.monotonic() > deadline:
                return tokens / max(1, stored.tell())
    return tokens / max(1, file.size)
