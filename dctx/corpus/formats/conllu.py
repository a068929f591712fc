"""CoNLL-U that is given as a string, as in a query."""

import pyarrow as pa

from dctx.corpus.formats.base import BadRecords, Layout, Piece
from dctx.corpus.formats.columns import read_tokens_and_lines
from dctx.errors import QueryError

CONLL_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "_", "head", "deprel", "_", "_")


def read_conllu_text(text: str) -> tuple[pa.Table, list[str]]:
    """The tokens, and the last column of each."""
    rows = text.replace("\r\n", "\n").split("\n")
    piece = Piece("\n".join(rows).encode(errors="replace"), line=1, opens_document=True)
    bad = BadRecords("CoNLL-U", skip=True)
    tokens, lines = read_tokens_and_lines(piece, Layout("conllu", CONLL_COLUMNS, has_trees=True), bad)
    if bad.skipped:
        line, cause = bad.skipped[0]
        raise QueryError(f"CoNLL-U, line {line}: {cause}.")
    return tokens.table, [rows[line].split("\t")[len(CONLL_COLUMNS) - 1].strip() for line in lines]
