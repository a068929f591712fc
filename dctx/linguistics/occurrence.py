"""A word in a parsed sentence: all that a model sees of a query."""

import unicodedata
from dataclasses import dataclass, replace
from typing import NamedTuple

from dctx.linguistics.inventory import Pos, feature_name


def as_counted(word: str) -> str:
    """Spell a typed word as the vocabularies spell it."""
    return unicodedata.normalize("NFC", word.strip().lower())


class Link(NamedTuple):
    """One of the target's dependency neighbours, and the relation as seen from the target."""

    relation: str
    word: str
    pos: Pos

    @property
    def feature(self) -> str:
        """The link's name as a dependency feature, such as `obj:record`."""
        return feature_name(self.relation, self.word)


class Head(NamedTuple):
    """The head of a multiword term, as a lemma and as it is written."""

    word: str
    form: str


@dataclass(frozen=True)
class Occurrence:
    """One use of a target word, with its parsed sentence."""

    word: str
    """The target's lemma, lower-cased."""
    pos: str
    """The target's part of speech, which is one of `PARTS_OF_SPEECH`."""
    links: tuple[Link, ...]
    """The target's dependency neighbours."""
    index: int
    """The target's position in `forms`, `words` and `tags`, which have an entry for each token."""
    forms: tuple[str, ...]
    """The sentence's tokens as they are written."""
    words: tuple[str, ...]
    """The tokens' lemmas as they are counted. A token that is no word has an empty one."""
    tags: tuple[Pos, ...]
    """The tokens' parts of speech."""
    fine_tag: str = "_"
    """The target's tag in its source's own tag set, such as VBD."""
    particles: tuple[int, ...] = ()
    """The places of the sentence's verb particles, like the *out* of "carry out"."""
    head: Head | None = None
    """The target's head, if the target is a multiword term. Such a term is one token here."""

    def as_head(self) -> "Occurrence":
        """Give this occurrence with a term's head standing in for the term."""
        if self.head is None:
            return self
        forms = (*self.forms[: self.index], self.head.form, *self.forms[self.index + 1 :])
        return replace(self, word=self.head.word, forms=forms, head=None)

    @staticmethod
    def alone(word: str, pos: str) -> "Occurrence":
        """Make the occurrence of a word with no sentence around it."""
        return Occurrence(word, pos, (), 0, (word,), (word,), (Pos[pos.upper()],))

    @property
    def features(self) -> list[str]:
        """The names of the target's dependency features."""
        return [link.feature for link in self.links]

    @property
    def context_words(self) -> list[str]:
        """The sentence's other content words."""
        other, target = Pos.OTHER, self.index  # looking up an enum's member would take most of the time
        tokens = enumerate(zip(self.words, self.tags, strict=True))
        return [word for place, (word, tag) in tokens if word and tag != other and place != target]
