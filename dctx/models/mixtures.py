"""The three models that the scorer makes. Each is a list of sources, and has its weights in `weights/`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dctx.linguistics.occurrence import Occurrence
from dctx.models.base import Embedder, Grain
from dctx.models.encoder.geometry import geometry_of
from dctx.models.encoder.plan import WIDEST
from dctx.models.evidence.counts import Counts, Likeness
from dctx.models.evidence.encoder import Encoder
from dctx.models.evidence.opposites import Opposites
from dctx.models.evidence.pretrained import Pretrained
from dctx.models.evidence.smoothed_fit import SmoothedFit
from dctx.models.evidence.thesaurus import Thesaurus
from dctx.models.pretrained.stage import is_adapted, load_transformer, load_use_embedder
from dctx.models.scorer import Scorer
from dctx.runtime.arrays import normalised
from dctx.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from dctx.index.uses import Uses


class Fused(Scorer):
    name = "fused"
    sources = (Likeness, Thesaurus, SmoothedFit)


class Contextual(Scorer, Embedder):
    name = "contextual"
    sources = (Likeness, Counts, Encoder, Opposites)
    grain = Grain(0.15, 10, 0.42, 4.18)

    def embed(self, occurrences: "Sequence[Occurrence] | Uses") -> np.ndarray:
        with self._batch(occurrences) as batch:
            return batch.source(Encoder).use_vectors()

    def embed_uses(self, uses: "Uses") -> np.ndarray:
        return self.embed(uses)  # making an occurrence of each would take longer than all the rest

    @property
    def sentence_emphasis(self) -> float:
        """Fitted weights hedge with a target's other senses. A full-width encoder can be trusted more."""
        return 1.4 if geometry_of(self.snapshot, self.pos).width >= WIDEST else 1


class Hybrid(Scorer, Embedder):
    name = "hybrid"
    sources = (*Contextual.sources, Pretrained)
    grain = Grain(0.13, 13, 0.415, 7.34)
    adapted_grain = Grain(0.162, 13, 0.676, 6.95, least_share=0.005, size_exponent=0.2, spread_exponent=0.3)
    """This is for English BERT, whose adapter makes uses of one word far more alike."""
    uses_at_once, batch_size, embeds_any_pos = 64, 100, True

    @classmethod
    def grain_in(cls, snapshot: Snapshot) -> Grain:
        return cls.adapted_grain if is_adapted(snapshot) else cls.grain

    def embed(self, occurrences: Sequence[Occurrence]) -> np.ndarray:
        split = load_transformer(self.snapshot).splitter.split
        sentences = [split(_spelt_solid(each), each.index) for each in occurrences]
        return normalised(load_use_embedder(self.snapshot).vectors(sentences))


def _spelt_solid(use: Occurrence) -> tuple[str, ...]:
    """Drop each hyphen that its lemma lacks, or *co-operation* and *cooperation* would be two senses."""
    return tuple(
        form.replace("-", "") if "-" in form[1:-1] and lemma.isalpha() else form
        for form, lemma in zip(use.forms, use.words, strict=True)
    )


SPECS = [
    Contextual.spec("A trained encoder, beside the evidence of counts"),
    Hybrid.spec("The same, with a pretrained masked language model (downloads one)"),
    Fused.spec("Likeness to the target and fit to the context, from counts"),
]
