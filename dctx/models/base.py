"""What a model is: something that scores candidate words for an occurrence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dctx.counts.store import Counts
from dctx.errors import Option, QueryError, Remedy
from dctx.lexicon.mapped import TableStage
from dctx.linguistics.occurrence import Occurrence
from dctx.runtime.arrays import top_k
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

if TYPE_CHECKING:
    from dctx.index.uses import Uses


class Substitute(NamedTuple):
    word: str
    score: float


class Model(ABC):
    """A model for one part of speech. A process makes it once, and then asks it many times."""

    stages: tuple[Stage, ...] = ()
    """The stages that a registered model needs beyond the counts, in the order of building."""

    def __init__(self, snapshot: Snapshot, pos: str) -> None:
        self.snapshot = snapshot
        self.pos = pos
        self.counts = Counts(snapshot["counts"], pos)

    @abstractmethod
    def score(self, occurrence: Occurrence, candidates: Sequence[str]) -> np.ndarray:
        """Say how well each candidate stands in for a known target: higher is better, and NaN is unknown."""

    def score_all(
        self, occurrences: Sequence[Occurrence], candidates: Sequence[Sequence[str]]
    ) -> list[np.ndarray]:
        """Score each occurrence's own candidates. A model that is faster in batches overrides this."""
        return list(map(self.score, occurrences, candidates))

    def knows(self, word: str) -> bool:
        """Say whether `word` can be a target."""
        return word in self.counts.words

    def uses_context(self, occurrence: Occurrence) -> bool:
        """Return False where a contextual model knows none of the context, and so answers without it."""
        return True

    def substitutes(self, occurrences: Sequence[Occurrence], top: int) -> list[list[Substitute]]:
        """Find the best words from the vocabulary for each known target, best first."""
        words = self.counts.common_words
        return [best_of(words, self.score(each, words), top, each.word) for each in occurrences]

    def vector(self, occurrence: Occurrence) -> csr_array:
        """Return the target's meaning in this context, as one sparse row."""
        raise QueryError(
            "This model scores candidates, but has no vectors.",
            Remedy("{} has them.", Option("model", "nmf-combined")),
        )

    def evidence(self, occurrence: Occurrence, candidates: Sequence[str]) -> dict[str, np.ndarray]:
        """If the score is a sum of features, return each feature's part in each candidate's score."""
        return {}


GRAINS = {"coarse": 1.5, "normal": 1.0, "fine": 0.65}
"""The grains that a user can ask for, each with its factor on how far two senses must differ."""


class Grain(NamedTuple):
    """The constants by which senses are told apart among a model's vectors."""

    distinctness: float
    """How far two groups of uses must differ to be two senses."""
    sharpness: float
    """The slope of a sense's log odds against a use's cosine with its centre."""
    even_cosine: float
    """Two uses with this cosine are as likely as not to mean the same."""
    pair_sharpness: float
    """The slope of the log odds of that against their cosine."""
    least_share: float = 0.03
    """The vectors cannot be trusted to show a sense with a smaller share of the uses."""
    size_exponent: float = 0.3
    """The smaller a group, the more it must differ, since any word has a few odd uses."""
    spread_exponent: float = 0
    """The more a word's uses vary, the more two groups of them must differ."""


class Embedder(Model):
    """A model that has a dense vector for any use, in one space for all words and parts of speech."""

    grain: Grain
    batch_size = 1_000
    """About how many uses it can embed while a user waits for one answer."""
    embeds_any_pos = False
    """Whether the model of one part of speech embeds the uses of all, and is quicker given them together."""

    @classmethod
    def grain_in(cls, snapshot: Snapshot) -> Grain:
        """Return the model's grain as a workspace holds it, without loading it."""
        return cls.grain

    @abstractmethod
    def embed(self, occurrences: Sequence[Occurrence]) -> np.ndarray:
        """Return a float32 row of length 1 for each occurrence, be its word known or not."""

    def embed_uses(self, uses: "Uses") -> np.ndarray:
        """Embed uses that were found in a corpus, which may be another workspace's."""
        return self.embed(uses.occurrences())

    def same_meaning(self, cosines: np.ndarray) -> np.ndarray:
        """Return the probability that two uses with each cosine mean the same."""
        grain = self.grain_in(self.snapshot)
        return np.asarray(1 / (1 + np.exp(grain.pair_sharpness * (grain.even_cosine - cosines))))


def best_of(words: Sequence[str], scores: np.ndarray, top: int, target: str) -> list[Substitute]:
    """Pick the `top` best-scoring words, other than the target and those with no score."""
    order = top_k(np.fmax(scores, -np.inf), top + 1)  # NumPy selects far faster with no NaN
    return as_substitutes(words, order, scores[order], target)[:top]


def as_substitutes(
    words: Sequence[str], rows: np.ndarray, scores: np.ndarray, target: str
) -> list[Substitute]:
    """Name some rows of `words` that have these scores, other than the target and those with no score."""
    scored = zip(rows.tolist(), scores.astype(float).tolist(), strict=True)
    return [
        Substitute(words[row], score) for row, score in scored if not isnan(score) and words[row] != target
    ]


@dataclass(frozen=True)
class ModelSpec:
    """A model as the registry lists it: its name, how it is made, and the stages that it needs."""

    name: str
    summary: str
    make: Callable[[Snapshot, str], Model]
    needs: tuple[Stage, ...] = field(default=(), compare=False)
    """Its stages, in the order of building."""

    def is_a(self, kind: type) -> bool:
        return isinstance(self.make, type) and issubclass(self.make, kind)

    @property
    def embeds(self) -> bool:
        return self.is_a(Embedder)

    def is_built(self, snapshot: Snapshot) -> bool:
        """Stored tables are not required: without them, each process derives its own."""
        required = (stage.name for stage in self.needs if not isinstance(stage, TableStage))
        return all(name in snapshot for name in ("counts", *required))
