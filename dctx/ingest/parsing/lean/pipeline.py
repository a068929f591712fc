"""Taking the weights out of a loaded pipeline, and annotating texts with them. Importing this loads Numba."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from spacy.attrs import IDS
from spacy.language import Language
from spacy.tokens import Doc

from dctx.ingest.parsing.annotation import ATTRIBUTES, DEP, FORM, HEAD, IS_SPACE, LEMMA, SENT_START
from dctx.ingest.parsing.lean import transitions
from dctx.ingest.parsing.lean.encoder import Layer, encode_tokens, transformed
from dctx.ingest.parsing.lean.fitness import TYPE_ATTRIBUTES
from dctx.ingest.parsing.memo import Memo
from dctx.io.batches import batches
from dctx.runtime.arrays import aligned
from dctx.runtime.products import Weights

BATCH_TOKENS = 1_500
"""The tokens in a batch, which are few enough for their activations to stay in the processor's cache."""

_UNUSED_FLAGS = (
    *("LIKE_NUM", "LIKE_URL", "LIKE_EMAIL", "IS_STOP", "IS_ASCII", "IS_CURRENCY"),
    *("IS_PUNCT", "IS_LEFT_PUNCT", "IS_RIGHT_PUNCT", "IS_BRACKET", "IS_QUOTE"),
)


class LeanPipeline:
    """Runs the networks of a spaCy CPU pipeline with NumPy and Numba, for the same annotation."""

    def __init__(self, nlp: Language, components: Mapping[str, Any]) -> None:
        self._vocab, self._parser = nlp.vocab, _DependencyParser(components["parser"], nlp)
        getters = cast(Any, nlp.vocab).lex_attr_getters
        for flag in _UNUSED_FLAGS:  # spaCy works each out, in Python, for every new word
            getters.pop(IDS[flag], None)
        self._embed, encode = map(components["tok2vec"].model.get_ref, ("embed", "encode"))
        self._embeddings = Memo(self._embed_types)
        maxouts, norms = (
            [each for each in encode.walk(order="dfs_pre") if each.name == name]
            for name in ("maxout", "layernorm")
        )
        self._layers = list(map(_layer, maxouts, norms))
        self._labellers = [
            _LABELLERS[name](each, nlp) for name, each in components.items() if name in _LABELLERS
        ]

    def rows_of(self, docs: Sequence[Doc]) -> np.ndarray:
        """Annotate docs that have only been tokenised, giving a row of `ATTRIBUTES` for each token."""
        table = np.concatenate([doc.to_array([*ATTRIBUTES, *TYPE_ATTRIBUTES]) for doc in docs])
        rows, start = table[:, : len(ATTRIBUTES)], 0
        types = self._embeddings.places(table[:, len(ATTRIBUTES) :])
        for lengths in map(np.array, batches(filter(None, map(len, docs)), int, BATCH_TOKENS)):
            batch = slice(start, start := start + lengths.sum())
            vectors = encode_tokens(self._layers, self._embeddings.results, types[batch], lengths)
            for labeller in self._labellers:
                labeller.label(vectors, rows[batch])
            self._parser.attach(vectors, rows[batch], lengths)
        return rows

    def _embed_types(self, types: np.ndarray) -> np.ndarray:
        """Embed token types with spaCy's own layer. No token's embedding depends on another's."""
        forms, norms, spaces = types.T
        doc = Doc(
            self._vocab, [self._vocab.strings[form] for form in forms.tolist()], spaces.astype(bool).tolist()
        )
        [vectors] = self._embed.predict([doc.from_array(["NORM"], norms.copy())])
        return np.asarray(vectors)


class _Classifier:
    """The output layer of a component that gives each token one class."""

    def __init__(self, component: Any) -> None:
        softmax = component.model.get_ref("softmax")
        self._weights, self._bias = softmax.get_param("W").T.copy(), softmax.get_param("b")

    def classes(self, vectors: np.ndarray) -> np.ndarray:
        scores = vectors @ self._weights
        scores += self._bias
        return np.asarray(scores.argmax(axis=1))


class _Tagger(_Classifier):
    """A tagger or a morphologizer, each of whose classes sets the same attributes of any token."""

    def __init__(self, component: Any, nlp: Language) -> None:
        super().__init__(component)
        blank = (doc := Doc(nlp.vocab, ["_"] * len(self._bias))).to_array(list(ATTRIBUTES))
        component.set_annotations([doc], [np.arange(len(doc))])
        labelled = doc.to_array(list(ATTRIBUTES))
        self._values = {
            column: labelled[:, column] for column in np.flatnonzero((labelled != blank).any(axis=0))
        }

    def label(self, vectors: np.ndarray, rows: np.ndarray) -> None:
        classes = self.classes(vectors)
        for column, values in self._values.items():
            rows[:, column] = values[classes]


class _EditTreeLemmatizer(_Classifier):
    """A lemmatizer whose classes are edit trees. A form that its tree does not fit is its own lemma."""

    def __init__(self, component: Any, nlp: Language) -> None:
        super().__init__(component)
        trees, edits, strings = component.trees, component.cfg["labels"], nlp.vocab.strings

        def lemma(form: int, edit: int) -> int:
            return form if (text := trees.apply(edits[edit], strings[form])) is None else strings.add(text)

        self._lemmas = Memo(lambda pairs: np.array([lemma(*pair) for pair in pairs.tolist()], np.uint64))

    def label(self, vectors: np.ndarray, rows: np.ndarray) -> None:
        rows[:, LEMMA] = self._lemmas(
            np.column_stack([rows[:, FORM], self.classes(vectors).astype(np.uint64)])
        )


_LABELLERS: dict[str, type[_Tagger | _EditTreeLemmatizer]] = {
    "tagger": _Tagger,
    "morphologizer": _Tagger,
    "trainable_lemmatizer": _EditTreeLemmatizer,
}


class _DependencyParser:
    """The weights of spaCy's transition-based parser, laid out for `transitions.parse`."""

    def __init__(self, parser: Any, nlp: Language) -> None:
        listener, lower, upper = parser.model.layers
        projection = listener.layers[-1]
        self._projection = Weights(projection.get_param("W").T)
        self._projection_bias = projection.get_param("b")
        # spaCy keeps a unit's two pieces side by side. Here each piece is one run, which vectorises.
        self._lower = Weights(lower.get_param("W").transpose(3, 0, 2, 1).reshape(lower.get_dim("nI"), -1))
        names = [parser.moves.get_class_name(action) for action in range(parser.moves.n_moves)]
        output_bias = upper.get_param("b")[: len(names)].copy()
        output_bias[list(parser.model.attrs["unseen_classes"])] = -1e30
        moves = np.array([transitions.MOVES.index(name[0]) for name in names])
        unused = (0, 0), (0, -len(names) % transitions.ACTIONS_AT_ONCE)
        self._scorer = transitions.Scorer(
            aligned(lower.get_param("pad")[0].transpose(0, 2, 1).reshape(transitions.SLOTS, -1)),
            aligned(lower.get_param("b").T.reshape(1, -1)),
            aligned(np.pad(upper.get_param("W")[: len(names)].T, unused)),
            aligned(np.pad(transitions.valid_only(output_bias, moves), unused, constant_values=-np.inf)),
            moves,
        )
        # The last of each is for a root. "L-obj||xcomp" attaches an object that was lifted from an xcomp.
        labels = [*(name[2:].partition("||")[::2] for name in names), ("ROOT", "")]
        self._labels, self._head_labels = np.array(
            [list(map(nlp.vocab.strings.add, each)) for each in labels], np.uint64
        ).T

    def attach(self, vectors: np.ndarray, rows: np.ndarray, lengths: np.ndarray) -> None:
        """Parse texts of these `lengths`, and write their heads, labels and sentence starts to `rows`."""
        projected = self._projection.applied_to(vectors) + self._projection_bias
        heads, actions = np.full((2, len(rows)), transitions.NONE)
        sentence_starts, start = rows[:, SENT_START].astype(np.int64), 0
        for length in lengths.tolist():
            text = slice(start, start := start + length)
            activations = self._lower.applied_to(projected[text]).reshape(length * transitions.SLOTS, -1)
            transitions.parse(self._scorer, activations, sentence_starts[text], heads[text], actions[text])
        is_root = heads == transitions.NONE
        heads += np.repeat(lengths.cumsum() - lengths, lengths) * ~is_root
        first, last = transitions.subtree_edges(heads)
        rows[:, DEP] = labels = self._labels[actions]
        if (head_labels := self._head_labels[actions]).any():
            transitions.deprojectivise(heads, labels, head_labels, rows[:, IS_SPACE].copy(), first, last)
        rows[:, HEAD] = (heads - np.arange(len(rows))) * ~is_root
        rows[:, SENT_START] = 0
        rows[first[is_root], SENT_START] = 1


def _layer(maxout: Any, norm: Any) -> Layer:
    weights = maxout.get_param("W")
    by_piece = weights.transpose(2, 1, 0).reshape(weights.shape[2], -1).copy()
    return Layer(
        transformed(by_piece), maxout.get_param("b").T.copy(), norm.get_param("G"), norm.get_param("b")
    )
