"""Raw or tokenised text to tokens, through a spaCy pipeline. spaCy is imported when one is loaded."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from dctx.errors import DctxError, Remedy
from dctx.ingest.parsing.annotation import IS_SPACE, rows_of, spans_of, table_of
from dctx.ingest.parsing.extras import with_writing
from dctx.ingest.parsing.pipelines import missing_packages, pipeline_folder
from dctx.io.batches import batches
from dctx.linguistics.boundaries import respaced, with_bound_prefixes
from dctx.linguistics.cleaning import Cleaned, clean
from dctx.linguistics.languages import language_named
from dctx.linguistics.schemes import scheme_of_labels
from dctx.linguistics.spacing import spaces_after
from dctx.runtime.jit import is_interpreting

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from dctx.ingest.parsing.lean.pipeline import LeanPipeline

PARSER_VERSION = 2
"""The version of the parsing rules. Raise it when the same text and pipeline would give other tokens."""

MAX_CHARACTERS = 100_000

_UNUSED_COMPONENTS = ("ner", "senter", "entity_ruler", "entity_linker", "textcat", "spancat")
_BATCH_TOKENS = 2_000  # few enough for a batch's activations to stay in the processor's cache
_LEAN_BATCH_TOKENS = 30_000

# spaCy never forgets a string. Its `memory_zone` would, but also turns off the caches that make it fast;
# a fresh pipeline every few million tokens costs far less.
_NEW_STRINGS_BEFORE_RELOAD = 200_000


class Parser:
    """A loaded pipeline, which threads take turns to use.

    A `stock` parser keeps the pipeline's own tokens, lemmas and tags, so that it can be compared with spaCy.
    """

    def __init__(self, folder: Path, stock: bool = False) -> None:
        self.folder, self._is_stock = folder, stock
        self._lock = threading.Lock()
        self._load()
        self.language, labels = self._nlp.lang, self._nlp.pipe_labels
        try:
            self.scheme = scheme_of_labels(Counter(labels["parser"]), "NN" in labels.get("tagger", ()))
        except DctxError as error:
            raise error.within(f"The pipeline in {folder} cannot be used") from error

    @property
    def is_lean(self) -> bool:
        """Whether dctx runs the pipeline's weights itself, and does not leave that to spaCy."""
        return self._lean_components is not None

    def parse_texts(self, texts: Iterable[str]) -> pa.Table:
        """Parse texts into `TOKENS`, without whitespace. The column `document` is the text's index."""
        return self._parse(self._tokenise(self._clean(text, False).text) for text in texts)[0]

    def parse_passages(self, passages: Sequence[tuple[str, int]], markup: bool) -> pa.Table:
        """Parse passages, each given with its offset, with the columns that say how tokens were written."""
        texts = [(text, self._clean(text, markup), offset) for text, offset in passages]
        return with_writing(*self._parse(self._tokenise(cleaned.text) for _, cleaned, _ in texts), texts)

    def parse_tokens(self, sentences: Iterable[Sequence[str]]) -> pa.Table:
        """Tag and parse exactly these tokens and sentences. The column `document` is the sentence's index."""
        from spacy.tokens import Doc

        docs = (Doc(self._nlp.vocab, list(words), spaces_after(words)) for words in sentences)
        return self._parse(map(_as_one_sentence, docs), keep_whitespace=True)[0]

    def parse_targets(self, targets: Iterable[tuple[str, int, int, bool]]) -> tuple[pa.Table, list[int]]:
        """Parse clean texts so that a span of each is one token, and say which token of its text that is.

        Each text comes with the span's start and end, and whether it is known to be one sentence.
        """
        places = []

        def docs() -> Iterator["Doc"]:
            for text, start, end, one_sentence in targets:
                doc, place = self._tokenise_around(text, start, end)
                places.append(sum(not token.is_space for token in doc[:place]))
                yield _as_one_sentence(doc) if one_sentence else doc

        return self._parse(docs())[0], places

    def lemma_of(self, form: str, upos: str) -> str:
        """Find the lemma that `form` has as this part of speech, whatever the tagger took it for."""
        prefix, base = self._language.split_prefix(form.lower())
        with self._lock:
            lemma, known = self._lemmatizer.lemma(base, upos), self._lemmatizer.lemmas_with(upos)
        is_overcut = base in known and lemma not in known  # as "glas" is, from "glass"
        return self._language.solid(prefix + (base if is_overcut else lemma))

    def _load(self) -> None:
        import spacy
        from thinc.api import use_ops

        from dctx.ingest.parsing.corrections import Corrections, RuleLemmatizer
        from dctx.ingest.parsing.lean.fitness import lean_components
        from dctx.ingest.parsing.word_rules import WordRules

        try:
            with use_ops("numpy", use_blis=False):  # NumPy's BLAS has kernels for more processors than BLIS
                self._nlp = spacy.load(self.folder, exclude=_UNUSED_COMPONENTS)
        except (OSError, ValueError, ImportError) as error:
            failure = f"spaCy cannot load the pipeline in {self.folder}"
            if command := missing_packages(self.folder):
                raise DctxError(
                    f"{failure}: it needs further packages.", Remedy("Run: {}", command)
                ) from error
            raise DctxError(f"{failure}: {error}") from error
        if not self._nlp.has_pipe("parser"):
            raise DctxError(f"The pipeline in {self.folder} has no dependency parser. Name one that has.")
        if hasattr(self._nlp.tokenizer, "max_cache_size"):  # by default it keeps only the first 10,000 words
            self._nlp.tokenizer.max_cache_size = _NEW_STRINGS_BEFORE_RELOAD
        self._language, self._rules = language_named(str(self._nlp.lang)), WordRules(self._nlp)
        self._lemmatizer = RuleLemmatizer(self._nlp)
        self._corrections = (
            None if self._is_stock else Corrections(self._nlp, self._language, self._lemmatizer)
        )
        self._lean_components = lean_components(self._nlp, self._rules.names)
        self._lean: LeanPipeline | None = None
        self._max_strings = len(self._nlp.vocab.strings) + _NEW_STRINGS_BEFORE_RELOAD

    def _clean(self, text: str, markup: bool) -> Cleaned:
        if len(text) > MAX_CHARACTERS:
            raise DctxError(f"A text has {len(text):,} characters; cut it into {MAX_CHARACTERS:,} or fewer.")
        if self._is_stock:
            return clean(text, markup)
        return respaced(clean(text, markup, self._lemmatizer.lemmas), self._language)

    def _tokenise(self, text: str) -> "Doc":
        return self._nlp.make_doc(text if self._is_stock else with_bound_prefixes(text, self._language))

    def _tokenise_around(self, text: str, start: int, end: int) -> tuple["Doc", int]:
        """Tokenise a text as the corpus is, but with a span as one token. Returns that token's index too."""
        from spacy.tokens import Doc

        target, spaced = text[start:end], respaced(Cleaned(text), self._language)
        text, start, end = spaced.text, spaced.place_of(start), spaced.place_of(end)
        end = start + len(text[start:end].rstrip())
        doc = self._tokenise(text)
        span = doc.char_span(start, end) or doc[:0]
        words = [token for token in span if token.is_alpha or len(span) == 1]
        if len(words) == 1 and (len(span) == 1 or "-" not in target):  # perhaps with an 's or an l'
            return doc, words[0].i
        has_space = text[end : end + 1] == " "
        before, after = self._tokenise(text[:start]), self._tokenise(text[end + has_space :])
        pieces = [before, Doc(doc.vocab, [target], [has_space]), after]
        return Doc.from_docs(pieces, ensure_whitespace=False, attrs=["NORM"]), len(before)

    def _parse(self, docs: Iterable["Doc"], keep_whitespace: bool = False) -> tuple[pa.Table, np.ndarray]:
        """Annotate docs, and return their tokens and the tokens' spans.

        `docs` must be lazy, since only the thread that holds the lock may use the pipeline.
        """
        with self._lock:
            if len(self._nlp.vocab.strings) > self._max_strings:
                self._load()
            parts, lengths = [rows_of([])], list[int]()
            for batch in batches(docs, len, _LEAN_BATCH_TOKENS if self.is_lean else _BATCH_TOKENS):
                parts.append(self._annotated(batch))
                lengths += map(len, batch)
            rows = np.concatenate(parts)
            self._rules.apply(rows)
            if self._corrections:
                self._corrections.apply(rows)
            if keep_whitespace:
                rows[:, IS_SPACE] = False
            return table_of(rows, lengths, self._nlp.vocab.strings), spans_of(rows)

    def _annotated(self, docs: list["Doc"]) -> np.ndarray:
        if self._lean_components and not is_interpreting.get():  # uncompiled, it is slower than spaCy
            from dctx.ingest.parsing.lean.pipeline import LeanPipeline

            self._lean = self._lean or LeanPipeline(self._nlp, self._lean_components)
            return self._lean.rows_of(docs)
        return rows_of(self._nlp.pipe(docs, batch_size=len(docs), disable=self._rules.names))


_loading = threading.Lock()
_parser_in = cache(Parser)


def load_parser(pipeline: str) -> Parser:
    """Return this process's one parser for a pipeline's name or folder."""
    with _loading:
        return _parser_in(pipeline_folder(pipeline))


def tokens_of_docs(docs: Iterable["Doc"]) -> pa.Table:
    """Make the `TOKENS` of annotated docs that share a vocabulary. `document` is the doc's index."""
    docs = list(docs)
    return table_of(rows_of(docs), [len(doc) for doc in docs], docs[0].vocab.strings)


def _as_one_sentence(doc: "Doc") -> "Doc":
    """Forbid the parser to find a sentence boundary within a doc."""
    starts: Any = np.full(len(doc), -1, np.int64)
    starts[:1] = 1
    return doc.from_array(["SENT_START"], starts.view(np.uint64))
