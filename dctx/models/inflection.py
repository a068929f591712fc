"""The corpus's own inflected forms, and choosing the one that is inflected like a given target."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.counts.tally import (
    CUES,
    ENTRY_TALLY,
    START_OF_SENTENCE,
    VocabularyChoice,
    by_frequency,
    cues_of,
    without_dictionaries,
)
from dctx.counts.terms.store import terms_of
from dctx.io.folder import Folder
from dctx.linguistics.analysis import analysis_version
from dctx.linguistics.inventory import PARTS_OF_SPEECH
from dctx.linguistics.occurrence import Occurrence, as_counted
from dctx.runtime.workers import Cluster
from dctx.workspace.artifact import Artifact
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

FORMS = "forms.parquet"
MOST_FORMS = 500_000
[_OPENING_CUE] = cues_of([START_OF_SENTENCE])


class Form(NamedTuple):
    """One inflected form of a lemma, in lower case."""

    text: str
    tags: Counter[str]
    cues: np.ndarray
    """How often each cue came before it. Forms that are inflected alike follow the same words."""


class FormAnalysis(NamedTuple):
    """What a form most often is, within one part of speech."""

    lemma: str
    pos: str
    tag: str
    uses: int


def usual_spellings(snapshot: Snapshot, pos: str, lemmas: Sequence[str]) -> list[str]:
    """Write each lemma or term in the letter case that the corpus gives it within a sentence."""
    if "inflections" not in snapshot:
        return list(lemmas)
    terms, paradigms = terms_of(snapshot), _paradigms(snapshot, pos)
    return [
        terms.spellings[terms.numbers[lemma]] if lemma in terms.numbers else paradigms.cased(lemma, lemma)
        for lemma in lemmas
    ]


def inflect(snapshot: Snapshot, occurrence: Occurrence, lemmas: Sequence[str]) -> list[str]:
    """Inflect each lemma like the target, in its usual letter case.

    One that the corpus lacks stays as it is. A term is inflected at its head, if the corpus has it so.
    """
    inflector = Inflector(snapshot, occurrence)
    return [inflector.inflected(lemma) or inflector.uninflected(lemma) for lemma in lemmas]


class Inflector:
    """Finds the forms that are inflected like one target."""

    def __init__(self, snapshot: Snapshot, occurrence: Occurrence) -> None:
        self._paradigms, self._terms = _paradigms(snapshot, occurrence.pos), terms_of(snapshot)
        occurrence = occurrence.as_head()
        text = occurrence.forms[occurrence.index].lower()
        own = next((form for form in self._paradigms.of(occurrence.word) if form.text == text), None)
        self.tags = own.tags if own else Counter()
        if occurrence.fine_tag in self._paradigms.tags:
            self.tags = Counter([occurrence.fine_tag])
        cues = own.cues.copy() if own else np.zeros(CUES)
        before = occurrence.forms[occurrence.index - 1].lower() if occurrence.index else START_OF_SENTENCE
        cues[cues_of([before])] += 1 + cues.sum() / 4
        self._target, self._lemma = Form(text, self.tags, cues), occurrence.word

    def inflected(self, lemma: str) -> str | None:
        if (form := self.form_of(head := self.head_of(lemma))) is None:
            return None
        if (term := self._term(lemma)) is not None:
            return self._terms.inflections(term).get(form.text)
        return self._paradigms.cased(form.text, head) + as_counted(lemma).removeprefix(head)

    def uninflected(self, lemma: str) -> str:
        return lemma if (term := self._term(lemma)) is None else self._terms.spellings[term]

    def head_of(self, lemma: str) -> str:
        """Return the word that is inflected in a term or a phrasal verb."""
        term = self._term(lemma)
        return as_counted(lemma).partition(" ")[0] if term is None else self._terms.head_of(term)

    def form_of(self, word: str) -> Form | None:
        forms = self._paradigms.of(word)
        if self.tags and self._paradigms.are_tagged:
            forms = [form for form in forms if form.tags.keys() & self.tags.keys()]
        if len(forms) < 2:
            return next(iter(forms), None)
        return max(forms, key=lambda form: _resemblance(form, word, self._target, self._lemma))

    def _term(self, lemma: str) -> int | None:
        if self._paradigms.of(as_counted(lemma)):
            return None
        numbers = self._terms.numbers
        return numbers[lemma] if lemma in numbers else numbers.get(self._terms.known_as(lemma))


def forms_of(snapshot: Snapshot, pos: str, lemma: str) -> list[Form]:
    return _paradigms(snapshot, pos).of(lemma)


@kept(4)
def analyses_of(snapshot: Snapshot, pos: str) -> dict[str, FormAnalysis]:
    """Map each form, in lower case, to its commonest analysis."""
    table = _paradigms(snapshot, pos).table.filter(pc.field("count") > 1).sort_by("count")
    columns = pc.utf8_lower(table["form"]), table["word"], table["tag"], table["count"]
    analyses: dict[str, FormAnalysis] = {}
    for form, lemma, tag, count in zip(*(column.to_pylist() for column in columns), strict=True):
        analyses[form] = FormAnalysis(
            lemma, pos, tag, count + (analyses[form].uses if form in analyses else 0)
        )
    return analyses


def uses_as_form(snapshot: Snapshot, pos: str, words: Sequence[str]) -> np.ndarray:
    """Count how often each word is an inflected form of some other lemma."""
    forms = _paradigms(snapshot, pos).table.filter(pc.utf8_lower(pc.field("form")) != pc.field("word"))
    lowered = pc.utf8_lower(forms["form"])
    places = np.asarray(pc.index_in(lowered, pa.array(words, pa.string())).fill_null(len(words)))
    return np.bincount(places, forms["count"].to_numpy(), len(words) + 1)[:-1]


def forms_by_lemma(snapshot: Snapshot, pos: str) -> dict[str, list[str]]:
    """List each lemma's forms as they are written, commonest first."""
    table = _paradigms(snapshot, pos).table.sort_by([("count", "descending")])
    forms: dict[str, list[str]] = {}
    for word, form in dict.fromkeys(zip(table["word"].to_pylist(), table["form"].to_pylist(), strict=True)):
        forms.setdefault(word, []).append(form)
    return forms


def _resemblance(form: Form, lemma: str, target: Form, target_lemma: str) -> float:
    """Fine tags decide where there are any; otherwise the ending does, and the words that come before."""
    shared_tags = sum(form.tags[tag] * count for tag, count in target.tags.items())
    tagged_alike = shared_tags / max(1, form.tags.total() * target.tags.total())
    ending = _shared_start(form.text[::-1], target.text[::-1])
    changed = len(target.text) - _shared_start(target.text, target_lemma)
    bare_alike = (form.text == lemma) == (target.text == target_lemma)
    cued_alike = np.sqrt(form.cues * target.cues).sum() / np.sqrt(form.cues.sum() * target.cues.sum())
    usual = np.log(form.cues.sum())
    return float(tagged_alike + bare_alike + min(ending, changed, 3) / 2 + 2 * cued_alike + usual / 10)


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _with_capitals_of(form: str, text: str) -> str:
    pairs = zip(text, form.ljust(len(text)), strict=False)
    return "".join(model if model.lower() == letter else letter for letter, model in pairs)


class _Paradigms:
    """The forms of one part of speech's lemmas."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table.combine_chunks()
        words = self.table["word"].combine_chunks().dictionary_encode()
        self._codes, self._words = words.indices.to_numpy(), words.dictionary
        self.of = lru_cache(maxsize=20_000)(self._of)
        self.cased = lru_cache(maxsize=50_000)(self._cased)
        self.tags = set(table["tag"].unique().to_pylist()) - {"_"}
        self.are_tagged = len(self.tags) > 1

    def _of(self, lemma: str) -> list[Form]:
        """Return a lemma's forms."""
        forms: dict[str, Form] = {}
        for row in self._rows(lemma):
            text = row["form"].lower()
            form = forms.setdefault(text, Form(text, Counter(), np.zeros(CUES)))
            form.tags[row["tag"]] += row["count"]
            form.cues[row["cues"]] += row["counts"]
        return list(forms.values())

    def _cased(self, text: str, lemma: str) -> str:
        """Give a lemma, or a form of it, the capitals that most of its forms have after another word."""
        votes = Counter({text: 0})
        for row in self._rows(lemma):
            within = sum(n for cue, n in zip(row["cues"], row["counts"], strict=True) if cue != _OPENING_CUE)
            votes[_with_capitals_of(row["form"], text)] += within
        return votes.most_common(1)[0][0]

    def _rows(self, lemma: str) -> list[dict[str, Any]]:
        code = bisect_left(self._words, lemma, key=lambda word: word.as_py())
        if code == len(self._words) or self._words[code].as_py() != lemma:
            return []
        start, stop = np.searchsorted(self._codes, np.array([code, code + 1], np.int32))
        return list(self.table[start:stop].to_pylist())


@kept(4)
def _paradigms(snapshot: Snapshot, pos: str) -> _Paradigms:
    folder = snapshot["inflections"].folder
    return _Paradigms(folder.read_table(FORMS, row_groups=[PARTS_OF_SPEECH.index(pos)]))


class Inflections(Stage, VocabularyChoice):
    name, inputs, scaffolds, version, table = "inflections", ("corpus",), (ENTRY_TALLY,), 3, "forms"

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        analysis = analysis_version(snapshot.settings["corpus"]["language"])
        return {"analysis": analysis, "forms": MOST_FORMS, "cues": CUES}

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        self.make(cluster, snapshot, out)
        return out.commit([FORMS])

    def candidates(self, counts: pa.Table) -> pa.Table:
        """Make a row for each (word, part of speech, tag, form as it is written), with its cues in a list."""
        groups = counts.group_by(["word", "pos", "tag", "form"], use_threads=False)
        table = groups.aggregate([("count", "sum"), ("cue", "list"), ("count", "list")])
        return without_dictionaries(table.rename_columns([*groups.keys, "count", "cues", "counts"]))

    def shortlist(self, candidates: pa.Table) -> pa.Table:
        return by_frequency(candidates, "count", "pos", "tag", "form")[:MOST_FORMS]

    def write(self, candidates: pa.Table, out: Folder) -> None:
        forms = self.shortlist(candidates).sort_by("word")
        by_pos = (forms.filter(pc.field("pos") == pos) for pos in range(len(PARTS_OF_SPEECH)))
        out.write_row_groups(FORMS, by_pos)


INFLECTIONS = Inflections()
