"""The two halves of reading any format: cutting a file into pieces, and turning pieces into tokens."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.corpus.files import CorpusFile
from dctx.corpus.formats import columns, documents
from dctx.corpus.formats.base import BadRecords, Layout, Piece, Tokens
from dctx.corpus.formats.passages import passages
from dctx.corpus.schemes import UNPARSED, detect_scheme, scheme_named
from dctx.corpus.settings import CorpusSettings
from dctx.errors import DctxError
from dctx.workspace.tokens import TOKENS

TOKENS_TO_JUDGE_SCHEME = 2_000
SAMPLE_BYTES = 200_000
_TEXT_READERS = {
    "text": documents.read_text,
    "ukwac": documents.read_ukwac,
    "wikiextractor": documents.read_wikiextractor,
    "jsonl": documents.read_json_lines,
}


class Reader(NamedTuple):
    """Reads files of one layout. It is only settings, so tasks can be sent it."""

    layout: Layout
    settings: CorpusSettings
    pipeline: str | None
    """The spaCy pipeline that parses them, if any does."""

    @property
    def shard_bytes(self) -> int:
        if self.pipeline is None:
            return self.settings.shard_bytes
        # Each column repeats roughly the text's own length.
        return self.settings.text_shard_bytes * max(1, len(self.layout.columns))

    def recipe(self) -> dict[str, Any]:
        """All that decides the shards, apart from the files' content."""
        names = {"encoding", "encoding_errors", "skip_bad"}
        if not self.layout.has_tokens:
            names |= {"wrapped", "document" if self.layout.format == "text" else "text_column"}
        recipe = {"layout": asdict(self.layout), "shard_bytes": self.shard_bytes}
        if self.pipeline is None:
            names.add("scheme")
        else:
            from dctx.corpus.pipelines import pipeline_version

            recipe["pipeline"] = {
                "name": Path(self.pipeline).name,
                "version": pipeline_version(self.pipeline),
            }
        return recipe | self.settings.model_dump(include=names)

    def bad_records(self, file: CorpusFile) -> BadRecords:
        return BadRecords(file.name, self.settings.skip_bad)

    def scheme(self, files: Sequence[CorpusFile]) -> str:
        """The scheme of the tokens that these files give, judged from their start, whatever a shard's size."""
        if self.pipeline is not None:
            from dctx.corpus.parsing import load_parser

            return load_parser(self.pipeline).scheme
        if not self.layout.has_trees:
            return UNPARSED
        if self.settings.scheme:
            return scheme_named(self.settings.scheme).name
        opening: list[Tokens] = []
        for file in files:
            if sum(len(tokens.table) for tokens in opening) < TOKENS_TO_JUDGE_SCHEME:
                opening.append(self.opening(file, SAMPLE_BYTES))
        try:
            return detect_scheme(join(opening).table)
        except DctxError as error:
            raise DctxError(f"{files[0].name}: {error}") from None

    def opening(self, file: CorpusFile, size: int) -> Tokens:
        """The tokens in about the first `size` bytes."""
        sizes = {"shard_bytes": size, "text_shard_bytes": size // max(1, len(self.layout.columns))}
        reader, bad = self._replace(settings=self.settings.model_copy(update=sizes)), self.bad_records(file)
        pieces = []
        with file.open_stored() as stored:
            for piece in reader.cut(file, stored, bad):
                pieces.append((piece, bad))
                if (size := size - len(piece.data)) <= 0:
                    break
        return self.tokens(pieces) if pieces else join([])

    def cut(self, file: CorpusFile, stored: io.BufferedReader, bad: BadRecords) -> Iterator[Piece]:
        """The quick half, which must go through the file in order."""
        with file.decompressing(stored) as stream:
            text = file.decode(stream, self.settings)
            if self.layout.columns:
                yield from columns.cut_sentences(text, self.layout, self.shard_bytes, bad)
                return
            for document in _TEXT_READERS[self.layout.format](text, self.settings, bad):
                yield from passages(document, self.settings.wrapped, bad)

    def tokens(self, pieces: Sequence[tuple[Piece, BadRecords]]) -> Tokens:
        """The slow half, which any worker can do for any run of pieces."""
        if not self.layout.has_tokens:
            return self._parse_passages([piece for piece, _ in pieces])
        tokens = join([columns.read_tokens(piece, self.layout, bad) for piece, bad in pieces])
        return tokens if self.pipeline is None else tokens._replace(table=self._parse_tokens(tokens.table))

    def _parse_passages(self, pieces: Sequence[Piece]) -> Tokens:
        from dctx.corpus.parsing import load_parser

        table = load_parser(self.pipeline).parse_texts(piece.data.decode() for piece in pieces)
        documents = np.cumsum([piece.opens_document for piece in pieces], dtype=np.int32)
        table = _with(table, document=(documents - documents[0])[table["document"].to_numpy()])
        return Tokens(table, pieces[0].opens_document)

    def _parse_tokens(self, table: pa.Table) -> pa.Table:
        from dctx.corpus.parsing import load_parser

        if not len(table):
            return table
        starts = np.flatnonzero(np.diff(table["sentence"].to_numpy(), prepend=-1, append=-1))
        sentences = pa.ListArray.from_arrays(starts, table["form"].cast(pa.string()).combine_chunks())
        parsed = load_parser(self.pipeline).parse_tokens(sentences.to_pylist())
        return _with(parsed, document=table["document"])


def reader_for(layout: Layout, settings: CorpusSettings) -> Reader:
    if layout.has_trees or (layout.has_tokens and not settings.parse):
        return Reader(layout, settings, None)
    from dctx.corpus.pipelines import pipeline_for

    return Reader(layout, settings, pipeline_for(settings.language, settings.pipeline))


def join(parts: Sequence[Tokens]) -> Tokens:
    """Consecutive runs of sentences as one."""
    if len(parts) == 1:
        return parts[0]
    tables: list[pa.Table] = []
    sentences, document, opens, at_break = 0, -1, False, False
    for table, opens_document, closes_document in parts:
        at_break |= opens_document
        if len(table):
            opens = opens if tables else at_break
            document += at_break or not tables
            shift = {"sentence": sentences, "document": document}
            tables.append(_with(table, **{name: pc.add(table[name], by) for name, by in shift.items()}))
            sentences, document = tables[-1]["sentence"][-1].as_py() + 1, tables[-1]["document"][-1].as_py()
            at_break = False
        at_break |= closes_document
    if not tables:
        return Tokens(TOKENS.empty_table(), at_break)
    return Tokens(pa.concat_tables(tables).unify_dictionaries().combine_chunks(), opens, at_break)


def _with(table: pa.Table, **columns: object) -> pa.Table:
    return pa.table({name: columns.get(name, table[name]) for name in TOKENS.names}, TOKENS)
