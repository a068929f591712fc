"""Each scheme as data: the role that its labels give a token, and the tree rules that it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from dctx.corpus.schemes import rules
from dctx.corpus.schemes.tree import Role, Tree


@dataclass(frozen=True)
class Scheme:
    name: str
    roles: Mapping[str, Role]
    rules: tuple[Callable[[Tree], None], ...]
    lemmas: Mapping[str, str] = field(default_factory=dict)
    """Lemmas that its tools spell in their own way."""

    def role_of(self, label: str) -> Role | None:
        """A subtype that is not listed, as in `obl:arg`, has the role of its type."""
        return self.roles.get(label, self.roles.get(label.partition(":")[0]))


def _by_label(groups: dict[Role, str]) -> dict[str, Role]:
    return {label: role for role, labels in groups.items() for label in labels.split()}


_SHARED = _by_label(
    {
        Role.SUBJ: "nsubj",
        Role.CSUBJ: "csubj",
        Role.CCOMP: "ccomp",
        Role.XCOMP: "xcomp",
        Role.ADVCL: "advcl",
        Role.ADVMOD: "advmod",
        Role.MODIFIER: "amod",
        Role.APPOS: "appos",
        Role.CONJ: "conj",
        Role.MARK: "mark",
        Role.EXPLETIVE: "expl",
        Role.NONE: "ROOT aux cc dep det parataxis punct",
    }
)
_STANFORD_HERITAGE = _by_label(
    {Role.OBJ: "dobj nsubjpass", Role.CCOMP: "csubjpass", Role.ADVMOD: "neg", Role.NONE: "auxpass"}
)
_PREPOSITIONS_AS_HEADS = _by_label(
    {
        Role.PREPOSITION: "prep",
        Role.PREPOSITION_OBJECT: "pobj pcomp",
        Role.SUBJ: "agent",
        Role.PRED: "acomp attr",
        Role.ADVMOD: "quantmod",
        Role.NPMOD: "npadvmod",
        Role.POSS: "poss",
        Role.PRT: "prt",
        Role.NONE: "preconj predet",
    }
)
_LAST_RULES = (rules.split_small_clauses, rules.mark_nonfinite_clauses, rules.chain_conjuncts)

SPACY_ENGLISH = Scheme(
    "spacy-english",
    _SHARED
    | _STANFORD_HERITAGE
    | _PREPOSITIONS_AS_HEADS
    | _by_label(
        {
            Role.IOBJ: "dative",
            Role.PRED: "oprd",
            Role.MODIFIER: "compound nmod",
            Role.NUMMOD: "nummod",
            Role.ACL: "acl",
            Role.RELCL: "relcl",
            Role.CASE: "case",
            Role.NONE: "intj meta",
        }
    ),
    (rules.demote_copulas, rules.demote_prepositions, *_LAST_RULES),
)

UNIVERSAL = Scheme(
    "universal",
    _SHARED
    | _by_label(
        {
            Role.SUBJ: "obl:agent",
            Role.OBJ: "obj nsubj:pass",
            Role.IOBJ: "iobj",
            Role.CCOMP: "csubj:pass",
            Role.MODIFIER: "compound nmod",
            Role.NUMMOD: "nummod",
            Role.NPMOD: "obl nmod:npmod nmod:tmod nmod:unmarked",
            Role.POSS: "nmod:poss",
            Role.PRT: "compound:prt",
            Role.ACL: "acl",
            Role.RELCL: "acl:relcl advcl:relcl",
            Role.CASE: "case",
            Role.COPULA: "cop",
            Role.FIXED: "fixed",
            Role.FLAT: "flat",
            Role.NONE: "root clf discourse dislocated goeswith list nsubj:outer orphan reparandum vocative",
        }
    ),
    (
        rules.head_names_by_last_word,
        rules.join_fixed_prepositions,
        rules.restore_locative_copulas,
        *_LAST_RULES,
    ),
    # French treebanks split these into a preposition and an article; spaCy leaves them whole.
    {"au": "à", "aux": "à", "du": "de"},
)

UNIVERSAL_1 = Scheme(
    "universal-1",
    {**UNIVERSAL.roles, **_STANFORD_HERITAGE}
    | _by_label(
        {Role.SUBJ: "nmod:agent", Role.FIXED: "mwe", Role.FLAT: "name foreign", Role.NONE: "remnant"}
    ),
    UNIVERSAL.rules,
    UNIVERSAL.lemmas,
)

SCHEMES = {scheme.name: scheme for scheme in (SPACY_ENGLISH, UNIVERSAL, UNIVERSAL_1)}
"""Of two that know a file's labels equally well, the earlier is the likelier."""
