"""Reasons as text for a terminal, and as HTML for a notebook."""

from collections.abc import Iterable, Sequence

import jinja2

from dctx.reasons.explanation import Evidence, Explanation, Shift
from dctx.reasons.senses import Sense
from dctx.reasons.topics import Topic

TERMS_SHOWN = 3


def explanation_text(explanation: Explanation) -> str:
    e = explanation
    sections = {
        "Context": _labelled(
            {"used": [*e.used_features, *e.used_words], "ignored": [*e.ignored_features, *e.ignored_words]}
        ),
        "Dimensions woken": [f"{t.share:4.0%}  {', '.join(t.words)}  (#{t.number})" for t in e.topics],
        "Features turned up": _shifts(e.raised),
        "Features turned down": _shifts(e.lowered),
        "Substitutes": [line for evidence in e.substitutes for line in _evidence(evidence)],
    }
    blocks = ["\n".join([title, *_indented(lines or ["none"])]) for title, lines in sections.items()]
    return "\n\n".join([f"{e.sentence}\n{e.word}, {e.pos}, by {e.model}", *blocks])


def explanation_html(explanation: Explanation) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("dctx", "reasons"), autoescape=True)
    return environment.get_template("explanation.html").render(e=explanation, main_terms=_main_terms)


def groups_text(groups: Sequence[Sense | Topic]) -> str:
    lines = []
    for group in groups:
        title = (
            f"{', '.join(group.words)}  (#{group.number})"
            if isinstance(group, Topic)
            else ", ".join(group.neighbours)
        )
        details = _labelled({"features": group.features, "near": group.context_words})
        lines += [f"{group.share:5.1%}  {title}", *_indented(details, 7)]
    return "\n".join(lines)


def _main_terms(evidence: Evidence) -> list[tuple[str, float]]:
    return sorted(evidence.terms.items(), key=lambda term: -abs(term[1]))[:TERMS_SHOWN]


def _evidence(evidence: Evidence) -> list[str]:
    details = {
        "because": [f"{term} {value:+.2f}" for term, value in _main_terms(evidence)],
        "shares": evidence.shared_features,
        "example": [evidence.example] if evidence.example else [],
    }
    return [f"{evidence.word}  {evidence.score:.3f}", *_indented(_labelled(details))]


def _shifts(shifts: Sequence[Shift]) -> list[str]:
    width = max((len(shift.feature) for shift in shifts), default=0)
    return [f"{shift.feature:<{width}}  {shift.before:.2%} -> {shift.after:.2%}" for shift in shifts]


def _labelled(lists: dict[str, list[str]]) -> list[str]:
    return [f"{label:<9}{', '.join(items)}" for label, items in lists.items() if items]


def _indented(lines: Iterable[str], spaces: int = 2) -> list[str]:
    return [" " * spaces + line for line in lines]
