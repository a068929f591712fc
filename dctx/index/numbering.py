"""Making a segment's vocabulary: each shard lists its types, and one task numbers them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.index import blocks
from dctx.index.keys import POS_NAMES, row_hashes, text_row_hashes, word_keys
from dctx.index.shard_text import ShardText
from dctx.index.vocabulary import DEFAULTS, LABELS, TYPE_ATTRIBUTES, TYPES, UNSET, values_file
from dctx.io.folder import Folder
from dctx.linguistics.inventory import inverse
from dctx.linguistics.matching import fold
from dctx.runtime.shuffle import summed
from dctx.workspace.artifact import Artifact

VOCABULARY_FILES = (TYPES, *map(values_file, (*TYPE_ATTRIBUTES, *LABELS)))
NUMBERING = "numbering.parquet"
"""A scratch file with what the second pass needs to know of each type, in the order of their hashes."""
_FOLDED_FROM = {"folded": "word", "headword": "spelling"}
_DISTINGUISHING = [attribute for attribute in TYPE_ATTRIBUTES if attribute not in _FOLDED_FROM]
_ROW_BITS = 32


class ShardTypes(NamedTuple):
    """The types of one shard."""

    hashes: np.ndarray
    of_token: np.ndarray
    """For each token, its type's place in `hashes`."""


def types_in(text: ShardText) -> ShardTypes:
    """Tell a shard's types apart by a hash, which lets the tasks agree without sharing any strings."""
    hashes = text_row_hashes([_encoded(text.tokens[attribute]) for attribute in _DISTINGUISHING])
    types = pa.array(hashes).dictionary_encode()
    return ShardTypes(types.dictionary.to_numpy(), types.indices.to_numpy())


def list_types(scratch: Folder, name: str, text: ShardText) -> None:
    """Write a shard's types with their counts, and the labels of its links."""
    types = types_in(text)
    example = np.empty(len(types.hashes), np.int64)
    example[types.of_token] = np.arange(len(types.of_token))
    examples = text.tokens.select(_DISTINGUISHING).take(example)
    values = {name: examples[name].cast(pa.string()).fill_null(UNSET) for name in _DISTINGUISHING}
    values |= {attribute: fold(values[source]) for attribute, source in _FOLDED_FROM.items()}
    for attribute, default in DEFAULTS.items():
        values[attribute] = pc.if_else(pc.equal(values[attribute], values[default]), UNSET, values[attribute])
    relations = text.edges["relation"].unique().cast(pa.string()).to_pylist()
    labels = {
        "dep": text.tokens["dep"].unique().cast(pa.string()).to_pylist(),
        "relation": [*relations, *map(inverse, relations)],
    }
    table = pa.table({"hash": types.hashes, "count": np.bincount(types.of_token), **values})
    scratch.write_table(name, table, labels, compression="lz4", use_dictionary=["pos", "tag", "class"])


def number_types(out: Artifact, listings: Sequence[str]) -> None:
    """Write the vocabulary from the shards' lists. Only one attribute's strings are held at a time."""
    distinct = summed(_occurrences(out.scratch, name, shard) for shard, name in enumerate(listings))
    hashes, counts, first_listed = (column.to_numpy() for column in distinct.sort_by("least").columns)
    shard, row = np.divmod(first_listed, 1 << _ROW_BITS)
    rows_by_shard = np.split(row, np.searchsorted(shard, range(1, len(listings))))

    codes = {}
    for attribute in TYPE_ATTRIBUTES:
        parts = (
            out.scratch.read_table(name, [attribute])[0].combine_chunks().take(rows)
            for name, rows in zip(listings, rows_by_shard, strict=True)
            if len(rows)
        )
        codes[attribute], values = _write_values(out.folder, attribute, pa.concat_arrays(list(parts)))
        if attribute == "class":
            pos = pc.index_in(values, pa.array(POS_NAMES)).to_numpy()[codes[attribute]]
    facts = [out.scratch.facts(name) or {} for name in listings]
    for label in LABELS:
        _write_values(
            out.folder, label, pa.array({name for own in facts for name in own[label]}, pa.string())
        )

    words = word_keys(codes["headword"], pos)
    order = _in_stored_order(counts, words, codes["word"])
    table = pa.table({"count": counts, **codes}).take(order)
    out.folder.write_table(TYPES, table, use_dictionary=False, column_encoding="BYTE_STREAM_SPLIT")
    # Types that differ only in their tags or spacing are one collocate, for which the first of them stands.
    forms = row_hashes([words[order], codes["word"][order]])
    _, first_with_form, form = np.unique(forms, return_index=True, return_inverse=True)
    numbering = {
        "hash": hashes[order],
        "type": np.arange(len(order), dtype=np.int32),
        "word": words[order],
        "count": counts[order],
        "collocate": first_with_form[form].astype(np.int32),
    }
    out.scratch.write_table(NUMBERING, pa.table(numbering).sort_by("hash"), use_dictionary=False)


def _encoded(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """Give a column as a dictionary in which a null is `UNSET`."""
    encoded = column.combine_chunks().dictionary_encode()
    values = pa.concat_arrays([encoded.dictionary, pa.array([UNSET])])
    return pa.DictionaryArray.from_arrays(encoded.indices.fill_null(len(values) - 1), values, safe=False)


def _occurrences(scratch: Folder, listing: str, shard: int) -> pa.Table:
    table = scratch.read_table(listing, ["hash", "count"])
    return table.append_column("least", [shard << _ROW_BITS | np.arange(len(table))])


def _write_values(folder: Folder, attribute: str, texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Write the distinct texts in order. Returns each text's place among them, and those texts."""
    encoded = texts.dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    values = encoded.dictionary.take(order)
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    folder.write_table(values_file(attribute), pa.table({"value": values}), None, **options)
    return np.argsort(order).astype(np.int32)[encoded.indices.to_numpy()], values


def _in_stored_order(counts: np.ndarray, words: np.ndarray, forms: np.ndarray) -> np.ndarray:
    """Put first the commonest types, which get the short codes. Then a word's types lie side by side."""
    is_rare = np.ones(len(counts), bool)
    is_rare[np.argsort(-counts, kind="stable")[: blocks.COMMON_TYPES]] = False
    return np.lexsort((forms, words, is_rare))
