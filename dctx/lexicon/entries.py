"""The entries, which are all that a scorer can propose: choosing them, and finding them in the corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.counts.batches import Batch
from dctx.counts.store import modelled_parts, words_file
from dctx.counts.tally import VocabularyChoice, by_frequency, uses_by_pos
from dctx.counts.terms.store import terms_of
from dctx.counts.vocabulary import Vocabulary, positions
from dctx.io.folder import Folder
from dctx.lexicon.contexts import HashedText, Slots, slots_of_spans, slots_of_words, text_of_tokens
from dctx.linguistics.entries import entry_tokens_of
from dctx.linguistics.inventory import PARTS_OF_SPEECH
from dctx.linguistics.languages import language_named
from dctx.workspace.artifact import Artifact
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

ENTRY_BITS = 20
RELIABLE_USES = 500


def entries_file(pos: str) -> str:
    return f"{pos}/entries.parquet"


class Entries(Vocabulary):
    """The single words of one part of speech, followed by its terms, which change no word's figures."""

    def __init__(self, folder: Folder, pos: str) -> None:
        table = folder.read_table(entries_file(pos))
        super().__init__(table["word"].to_pylist(), table["count"].to_numpy())
        self.in_any_part: np.ndarray = table["in_any_part"].to_numpy()
        """Each entry's count over all parts of speech, names included."""
        self.words: int = (folder.facts(entries_file(pos)) or {}).get("words", len(table))
        """The number of single words."""
        self.shares = self.counts / self.counts[: self.words].sum()
        """Each entry's relative frequency."""
        self.reliability = np.sqrt(self.counts.clip(max=RELIABLE_USES) / RELIABLE_USES).astype(np.float32)
        """The weight, from 0 to 1, that each entry has in what is concluded about others."""
        self.reliability[self.words :] = 0


@dataclass(frozen=True)
class EntryChoice(VocabularyChoice):
    """Picks the commonest entries, any other word that the counts have as a target, and then the terms."""

    snapshot: Snapshot
    most: int
    table = "entries"

    @property
    def raw_counts(self) -> Artifact:
        return self.snapshot["raw_counts"]

    def candidates(self, counts: pa.Table) -> pa.Table:
        words, uses = uses_by_pos(counts)
        pos, word = np.nonzero(uses)
        columns = {"count": uses[pos, word], "in_any_part": uses.sum(axis=0)[word], "pos": pos}
        return pa.table({"word": words.take(word), **columns})

    def shortlist(self, candidates: pa.Table) -> pa.Table:
        return pa.concat_tables(self._words(candidates, pos) for pos in modelled_parts(self.raw_counts))

    def write(self, candidates: pa.Table, out: Folder) -> None:
        for pos in modelled_parts(self.raw_counts):
            words = self._words(candidates, pos).drop_columns("pos")
            terms = self._terms(pos).filter(~pc.field("word").isin(words["word"].combine_chunks()))
            entries = pa.concat_tables([words, terms])[: 2**ENTRY_BITS]
            out.write_table(entries_file(pos), entries, {"words": len(words)} if len(terms) else None)

    def _terms(self, pos: str) -> pa.Table:
        terms = terms_of(self.snapshot)
        own = [term for term in range(len(terms)) if terms.part_of_speech(term) == pos]
        names = pa.array([terms.names[term] for term in own], pa.string())
        return pa.table({"word": names, "count": terms.counts[own], "in_any_part": terms.counts[own]})

    def _words(self, candidates: pa.Table, pos: str) -> pa.Table:
        ranked = by_frequency(candidates.filter(pc.field("pos") == PARTS_OF_SPEECH.index(pos)))
        targets = self.raw_counts.folder.read_table(words_file(pos))["word"].combine_chunks()
        frequent = ranked["count"].to_numpy() >= self.raw_counts.settings["min_word_count"]
        frequent[self.most :] = False
        return ranked.filter(frequent | np.asarray(pc.is_in(ranked["word"], targets)))[: 2**ENTRY_BITS]


class LocatedEntries(NamedTuple):
    """Where the single words of one part of speech, or its terms, stand in some text."""

    pos: str
    text: HashedText
    slots: Slots
    entry: np.ndarray
    """For each number that may be an owner of `slots`, this has its entry or -1."""
    are_terms: bool


def locate_entries(snapshot: Snapshot, lexicon: Artifact, batch: Batch) -> Iterator[LocatedEntries]:
    """Find the entries of `lexicon` in a batch of the corpus."""
    (tokens, analysis), language = batch.analyse(["form"]), language_named(batch.language)
    uses, text = (
        entry_tokens_of(tokens, analysis),
        text_of_tokens(tokens, analysis, language, batch.sentences_before),
    )
    terms = terms_of(snapshot).found_in(tokens)
    for pos in modelled_parts(snapshot["raw_counts"]):
        words, entry_of_term = _words_and_terms(snapshot, lexicon, pos)
        own = np.flatnonzero(uses.pos == PARTS_OF_SPEECH.index(pos))
        entry = np.full(len(tokens), -1, np.int32)
        entry[uses.token.take(own)] = positions(uses.names, words).take(uses.name.take(own))
        entry = entry.take(text.token)
        yield LocatedEntries(pos, text, slots_of_words(text, entry >= 0), entry, are_terms=False)
        spans = terms.take(entry_of_term[terms.term] >= 0)
        if len(spans.term):
            slots = slots_of_spans(text, analysis, spans)
            yield LocatedEntries(pos, text, slots, entry_of_term[spans.term], are_terms=True)


@kept(4)
def _words_and_terms(snapshot: Snapshot, lexicon: Artifact, pos: str) -> tuple[pa.Array, np.ndarray]:
    """Return the single words, and each term's entry or -1."""
    entries = Entries(lexicon.folder, pos)
    of_term = entries.rows(terms_of(snapshot).names)
    return pa.array(entries.names[: entries.words]), np.where(of_term >= entries.words, of_term, -1)
