"""The encoder's files."""

import numpy as np
import pyarrow as pa

from dctx.counts.store import modelled_parts
from dctx.io.folder import Folder
from dctx.lexicon.contexts import Kind
from dctx.lexicon.mapped import TableStage
from dctx.lexicon.store import LEXICON, load_lexicon
from dctx.lexicon.tables import table_files
from dctx.models.encoder.features import InputVocabulary
from dctx.models.encoder.network import Network
from dctx.runtime.arrays import top_k
from dctx.runtime.shuffle import summed
from dctx.workspace.blocks import read_dense, write_dense
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

ENCODER_TABLES = TableStage("encoder_tables", ("encoder", "prototypes", LEXICON))
VOCABULARY = "lexicon.parquet"
NETWORK_FILES = tuple(f"network/{name}.parquet" for name in Network._fields)
MOST_FORMS, MOST_LEMMAS, MOST_TAGS, MOST_RELATIONS = 4_000, 50_000, 1_000, 200
FEWEST_COUNTS = 30
"""Each use of a word is counted from several of its neighbours, so this is about six uses."""


def write_vocabulary(snapshot: Snapshot, out: Folder) -> None:
    """Choose the commonest contexts of the counted tables."""

    def commonest(most: int, *kinds: Kind) -> np.ndarray:
        files = [
            table_files(pos, kind)[0] for pos in modelled_parts(snapshot["raw_counts"]) for kind in kinds
        ]
        tables = (snapshot[LEXICON].folder.read_table(file, ["hash", "total"]) for file in files)
        hashes, totals = (column.to_numpy() for column in summed(tables).columns)
        best = top_k(totals)[:most]
        return np.asarray(hashes[best[totals[best] >= FEWEST_COUNTS]])

    forms, lemmas = commonest(MOST_FORMS, Kind.LEFT, Kind.RIGHT), commonest(MOST_LEMMAS, Kind.WINDOW)
    words = np.unique(np.concatenate([forms, lemmas, commonest(MOST_TAGS, Kind.TAG)]))
    groups = words, np.sort(commonest(MOST_RELATIONS, Kind.RELATION))
    out.write_row_groups(VOCABULARY, (pa.table({"hash": hashes}) for hashes in groups))


def read_vocabulary(folder: Folder) -> InputVocabulary:
    return InputVocabulary(
        *(folder.read_table(VOCABULARY, row_groups=[group])["hash"].to_numpy() for group in range(2))
    )


def write_network(folder: Folder, network: Network) -> None:
    for file, array in zip(NETWORK_FILES, network, strict=True):
        write_dense(folder, file, array)


@kept(1)
def first_entries(snapshot: Snapshot) -> np.ndarray:
    """Say where each modelled part of speech begins among the network's entries, and where the last ends."""
    parts = modelled_parts(snapshot["raw_counts"])
    return np.cumsum([0, *(len(load_lexicon(snapshot, pos).entries) for pos in parts)])


@ENCODER_TABLES.table()
def trained_network(snapshot: Snapshot) -> Network:
    return Network(*(read_dense(snapshot["encoder"].folder, file) for file in NETWORK_FILES))


@kept(1)
def load_vocabulary(snapshot: Snapshot) -> InputVocabulary:
    return read_vocabulary(snapshot["encoder"].folder)
