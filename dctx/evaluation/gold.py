"""The line formats of gold substitutes, candidate pools, a system's guesses and SemDis's mapping."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from dctx.errors import DctxError
from dctx.evaluation.files import Location, filled_lines, malformed, read_text

PROPER_NAME = "pn"  # SemEval's annotators wrote this where the target was part of a name
_ITEM_LINE = re.compile(r"(?P<key>.+?)\s(?P<id>[^\s:]+)\s*:::?(?P<entries>.*)")
_MAPPING_LINE = re.compile(r"(?P<guess>[^()]+)\((?P<key>[^()]+)\)\s*-->(?P<canonical>.+)")


@dataclass(frozen=True)
class Judgement:
    """What the annotators gave for one item."""

    key: str
    """`LEMMA.TAG`, such as `bright.a`; empty where a table gives the id alone."""
    id: str
    responses: dict[str, int]


def lemma_and_tags(key: str) -> tuple[str, list[str]]:
    """`stand.n.v` has two tags: the last is its part of speech, and the first names its pool."""
    lemma, _, tag = key.rpartition(".")
    if doubled := re.fullmatch(r"(.+)\.([nvar])", lemma):
        return doubled[1], [doubled[2], tag]
    return lemma, [tag]


def pool_of(key: str) -> str:
    lemma, tags = lemma_and_tags(key)
    return f"{lemma}.{tags[0]}"


def entries_of(text: str) -> list[str]:
    """The entries between semicolons, with their spaces tidied."""
    return [entry for part in text.split(";") if (entry := " ".join(part.split()))]


def tally(entries: Iterable[tuple[str, int]]) -> dict[str, int]:
    responses = Counter[str]()
    for substitute, count in entries:
        if count and substitute != PROPER_NAME:
            responses[substitute] += count
    return dict(responses)


def read_gold(location: Location) -> list[Judgement]:
    """Lines such as `bright.a 1 :: intelligent 3;clever 3;`."""
    judgements: dict[tuple[str, str], Judgement] = {}
    for number, line in filled_lines(read_text(location)):
        if not (match := _ITEM_LINE.fullmatch(line)):
            raise malformed(location, number, line, "a gold line such as 'bright.a 1 :: clever 3;smart 1;'")
        entries = [entry.rpartition(" ") for entry in entries_of(match["entries"])]
        for word, space, count in entries:
            if not (word and count.isdecimal()):
                raise malformed(location, number, word + space + count, "a substitute and its count")
        name = match["key"].strip(), match["id"]
        if name in judgements:
            raise DctxError(f"{location}, line {number}: {' '.join(name)} has a line already. Keep one.")
        judgements[name] = Judgement(*name, tally((word, int(count)) for word, _, count in entries))
    return list(judgements.values())


def read_guesses(location: Location) -> dict[tuple[str, str], list[str]]:
    """A system's answers by key and id, from lines such as `bright.a 1 ::: clever;smart`."""
    guesses = {}
    for number, line in filled_lines(read_text(location)):
        if not (match := _ITEM_LINE.fullmatch(line)):
            raise malformed(location, number, line, "a line such as 'bright.a 1 ::: clever;smart'")
        guesses[match["key"].strip(), match["id"]] = entries_of(match["entries"])
    return guesses


def pools_of(judgements: Iterable[Judgement]) -> dict[str, set[str]]:
    """For each target, the union of its gold substitutes."""
    pools: dict[str, set[str]] = {}
    for judgement in judgements:
        pools.setdefault(pool_of(judgement.key), set()).update(judgement.responses)
    return pools


def read_candidates(location: Location) -> dict[str, set[str]]:
    """Pools from Melamud's lines, such as `margin.N::return;profit`."""
    pools: dict[str, set[str]] = {}
    for number, line in filled_lines(read_text(location)):
        key, separator, entries = line.partition("::")
        if not separator:
            raise malformed(location, number, line, "candidates such as 'bright.a::clever;smart'")
        pools.setdefault(pool_of(key.strip()), set()).update(set(entries_of(entries)) - {PROPER_NAME})
    return pools


def read_mapping(location: Location) -> dict[str, dict[str, str]]:
    """By key and guess, the form that the gold uses: `varier(riche.a)-->varié`."""
    mapping: dict[str, dict[str, str]] = {}
    for number, line in filled_lines(read_text(location)):
        if line.startswith("#"):
            continue
        if not (match := _MAPPING_LINE.fullmatch(line)):
            raise malformed(location, number, line, "a mapping such as 'varier(riche.a)-->varié'")
        mapping.setdefault(match["key"].strip(), {})[match["guess"].strip()] = match["canonical"].strip()
    return mapping
