"""Batches against a column-sliced SciPy search, each model's rate, and how long single answers take.

python -m benchmarks.queries WORKSPACE
"""

import gc
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

import numpy as np
from scipy.sparse import diags_array
from threadpoolctl import threadpool_limits

import dctx
from dctx.counts.batches import batches_of
from dctx.io.batches import batches
from dctx.linguistics.inventory import PARTS_OF_SPEECH, Pos
from dctx.linguistics.occurrence import Link, Occurrence
from dctx.models.registry import load_model, spec_named
from dctx.query.answers import AnswerTask, answer
from dctx.query.batch import QUERIES_PER_TASK
from dctx.query.embedding import embed
from dctx.runtime.preload import OBJECTS_BETWEEN_COLLECTIONS
from dctx.workspace.snapshot import Snapshot

MODEL = "nmf-combined"
SENTENCES = [
    "Jill updated the *record*.",
    "Jack is listening to a *record*.",
    "The *bank* raised its rates again last year.",
    "They sat on the *bank* of the river.",
    "The *coach* left the station at noon.",
]
NOUNS = ("plant", "film", "board", "field", "letter", "match", "paper", "ring", "figure", "table", "charge")


def corpus_items(snapshot: Snapshot, count: int) -> list[Occurrence]:
    """Occurrences of known words, drawn at random from running text."""
    tokens, analysis = batches_of(snapshot)[-1].analyse()
    sentence, names = tokens["sentence"].to_numpy(), [*analysis.words.to_pylist(), ""]
    by_source = np.argsort(analysis.source, kind="stable")
    sources = analysis.source[by_source]
    items = []
    for token in np.random.default_rng(0).permutation(np.flatnonzero(analysis.pos < len(PARTS_OF_SPEECH))):
        word, pos = names[analysis.word[token]], PARTS_OF_SPEECH[analysis.pos[token]]
        if not load_model(snapshot, spec_named(MODEL), pos).knows(word):
            continue
        start, stop = np.searchsorted(sentence, np.array([sentence[token], sentence[token] + 1], np.int32))
        own = by_source[slice(*np.searchsorted(sources, np.array([token, token + 1], np.int32)))]
        links = [
            Link(analysis.relations[relation], names[analysis.word[other]], Pos(analysis.pos[other]))
            for relation, other in zip(analysis.relation[own], analysis.other[own], strict=True)
        ]
        words = tuple(names[each] for each in analysis.word[start:stop])
        tags = tuple(map(Pos, analysis.pos[start:stop]))
        items.append(Occurrence(word, pos, tuple(links), int(token - start), words, words, tags))
        if len(items) == count:
            break
    return items


def in_batches(snapshot: Snapshot, items: list[Occurrence], model: str = MODEL) -> list[list[str]]:
    """What a worker does with its tasks."""
    chunks = [items[start : start + QUERIES_PER_TASK] for start in range(0, len(items), QUERIES_PER_TASK)]
    answers = (
        answer(AnswerTask(snapshot, spec_named(model), chunk, [None] * len(chunk), 10)) for chunk in chunks
    )
    return [[word for word, _ in each.substitutes] for chunk in answers for each in chunk]


def scipy_search(snapshot: Snapshot) -> Callable[[list[Occurrence]], list[list[str]]]:
    """The same vectors, by NumPy. A target's uses are searched at once, in only the columns that it has.

    The peer is lent dctx's own batches of p(z|C).
    """
    models = {pos: load_model(snapshot, spec_named(MODEL), pos) for pos in PARTS_OF_SPEECH}
    common = {pos: model.vectors.by_word[: model.counts.common] for pos, model in models.items()}
    unit = {
        pos: (diags_array(1 / np.sqrt((a * a).sum(axis=1)).clip(1e-9)) @ a).astype(np.float32).tocsc()
        for pos, a in common.items()
    }

    def topics_of(items: list[Occurrence]) -> Iterator[np.ndarray]:
        for pos, own in groupby(items, lambda item: item.pos):
            for some in batches(own, lambda _: 1, QUERIES_PER_TASK):
                yield from models[pos].topics(some)

    def search(items: list[Occurrence]) -> list[list[str]]:
        found, of_item = [], topics_of(items)
        for (pos, target), uses in groupby(items, lambda item: (item.pos, item.word)):
            model = models[pos]
            features, weights = model.vectors.of(model.counts.words.index[target])
            topics, slabs = np.stack([next(of_item) for _ in uses]), range(128, len(features), 128)
            fits = np.hstack([topics @ model.factors.feature[slab].T for slab in np.split(features, slabs)])
            values = weights * np.where(fits.any(axis=1, keepdims=True), fits, np.float32(1))
            cosines = (unit[pos][:, features] @ (values / values.max(axis=1, keepdims=True)).T).T
            for own, best in zip(cosines, np.argpartition(-cosines, 11)[:, :11], strict=True):
                words = [models[pos].counts.common_words[row] for row in best[np.argsort(-own[best])]]
                found.append([word for word in words if word != target][:10])
        return found

    return search


def seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def run_batch(workspace: str, count: int = 10_000) -> float:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # as on a worker, and for the peer too
    snapshot = dctx.open(workspace).snapshot
    items = sorted(corpus_items(snapshot, count), key=lambda item: (item.pos, item.word))
    search = scipy_search(snapshot)
    in_batches(snapshot, items[::100] * 3)
    found, expected = [], []
    with threadpool_limits(1):
        ours = seconds(lambda: found.extend(in_batches(snapshot, items)))
        theirs = seconds(lambda: expected.extend(search(items)))
    same = statistics.mean(set(one) == set(other) for one, other in zip(found, expected, strict=True))
    print(
        f"{len(items):,} items: SciPy {theirs:.1f} s, dctx {ours:.1f} s, {theirs / ours:.1f} times; "
        f"the same top ten for {same:.1%}"
    )
    return theirs / ours


def run_rates(workspace: str) -> None:
    """Uses a second on one core, from parsed sentences."""
    space = dctx.open(workspace)
    snapshot, counts = space.snapshot, {"contextual": 10_000, "fused": 5_000, "hybrid": 200}
    for model in (name for name in counts if name in space.models):
        spec, drawn = spec_named(model), corpus_items(snapshot, counts[model] + 100)
        items = sorted(drawn[100:], key=lambda item: (item.pos, item.word))
        jobs = {"substitutes": partial(in_batches, snapshot, model=model)}
        jobs |= {"vectors": partial(embed, snapshot, spec)} if spec.embeds else {}
        for name, job in jobs.items():
            job(drawn[:100])
            with threadpool_limits(1):
                print(f"{model}, {name}: {len(items) / seconds(partial(job, items)):,.0f} uses a second")


def run_latency(workspace: str) -> None:
    space = dctx.open(workspace)
    for model in sorted({MODEL, "fused", "contextual", "hybrid"} & set(space.models)):
        ask = partial(space.substitutes, model=model)
        ask(SENTENCES[0])
        new = statistics.median(seconds(partial(ask, f"Jill saw the *{noun}* again.")) for noun in NOUNS)
        again = statistics.median(seconds(partial(ask, text)) for text in SENTENCES * 20)
        print(
            f"{model}, parsing included: "
            f"{1000 * new:.1f} ms for a new target, and {1000 * again:.1f} ms for a recent one"
        )


if __name__ == "__main__":
    run_batch(sys.argv[1])
    run_rates(sys.argv[1])
    run_latency(sys.argv[1])
