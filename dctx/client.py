"""The Python front door for work on a cluster."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

import distributed

from dctx.adding import add
from dctx.config import Config
from dctx.errors import PYTHON, DctxError, Option, Remedy, Wording, did_you_mean
from dctx.io.files import Location
from dctx.io.folder import Folder
from dctx.io.results import ResultFolder
from dctx.linguistics.inventory import part_of_speech
from dctx.pipeline import STAGES, BuildRequest, build
from dctx.preflight import check_for_answering
from dctx.questions.common.parameters import About, Parameter
from dctx.runtime.cluster import connect
from dctx.space import Space
from dctx.space import open as open_space
from dctx.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    import dask.dataframe as dd

    from dctx.senses.edits import SensesFile
    from dctx.study.conditions import Where


Options = ParamSpec("Options")
Answer = TypeVar("Answer")


def _on_the_cluster(
    question: Callable[Concatenate[Space, Options], Answer],
) -> Callable[Concatenate["Client", Space | Location, Options], Answer]:
    """Turn a method of `Space` into one of `Client`, which takes the space first and lends it the cluster."""

    def method(
        self: "Client", space: Space | Location, *arguments: Options.args, **keywords: Options.kwargs
    ) -> Answer:
        return question(Space(_snapshot_of(space), self._ready_for), *arguments, **keywords)

    own, request = (list(inspect.signature(each).parameters.values()) for each in (method, question))
    method.__name__, method.__doc__ = question.__name__, question.__doc__
    vars(method)["__signature__"] = inspect.signature(question).replace(parameters=[*own[:2], *request[1:]])
    return method


class Client:
    """Builds workspaces, and answers in batches, on a Dask cluster.

    `scheduler` is an address, a Dask cluster object or a `distributed.Client`. Without one, and without
    `DASK_SCHEDULER_ADDRESS`, a local cluster of `workers` processes with `memory` each starts on first
    use. Closing the client stops only what it started. TLS follows Dask's settings, or `security`.
    """

    wording: Wording = PYTHON
    """The errors in a batch's cells name options in this way. The command line sets its own."""

    def __init__(
        self,
        scheduler: Any = None,
        *,
        workers: int | None = None,
        memory: str | int | None = None,
        security: distributed.Security | None = None,
    ) -> None:
        self._cluster_options = (scheduler, workers, memory, security)
        self._cluster: distributed.Client | None = None
        self._started = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the cluster, if this client started it."""
        self._cluster = None
        self._started.close()

    @property
    def dask(self) -> distributed.Client:
        """The Dask client underneath."""
        if self._cluster is None:
            self._cluster = self._started.enter_context(connect(*self._cluster_options))
        return self._cluster

    def build(
        self,
        corpus: Any,
        workspace: Location,
        config: Config | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        models: str | Sequence[str] = (),
        until: str | None = None,
        metadata: Any = None,
    ) -> Space:
        """Ingest, count and factorise, doing only what the workspace lacks.

        `corpus` is the whole corpus: a file, folder, glob or URL, or a list of them; an iterable of texts;
        a Dask bag or dataframe; or None for the one that the workspace holds. `config` is a preset, a YAML
        file or a mapping, and `settings` overrides single keys, as in `{"nmf.rank": 300}`. `models` names
        further models to build, or `"all"`. `until` stops after `"ingest"`, `"index"`, `"count"` or
        `"factorize"`. `metadata` is a table or its file, with a row for each file or document.
        """
        if until is not None and until not in STAGES:
            raise DctxError(f"There is no stage {until!r}.", did_you_mean(until, STAGES[:-1]))
        request = BuildRequest(
            Folder.at(workspace),
            corpus,
            config,
            settings or {},
            _listed(models),
            until or STAGES[-1],
            metadata,
        )
        return Space(build(request, lambda: self.dask))

    def add(
        self,
        space: Space | Location,
        paths: Any,
        *,
        settings: Mapping[str, Any] | None = None,
        metadata: Any = None,
    ) -> Space:
        """Add documents to a workspace. Only they are parsed and indexed, and the models stay as they are.

        `paths` is anything that `build` takes as a corpus; files that the workspace has already are left out.
        They are read as the corpus was, but for `settings` such as `{"corpus.encoding": "latin-1"}`.
        `metadata` is a table or its file, with rows for the new documents, or for any if `paths` is None.
        The next `build` folds the documents into the models.
        """
        root = space.snapshot.root if isinstance(space, Space) else Folder.at(space)
        return Space(add(root, paths, settings or {}, metadata, lambda: self.dask))

    def contextualize(
        self,
        space: Space | Location,
        items: Any,
        *,
        model: str | None = None,
        top: int = 10,
        vectors: bool = False,
        inflect: bool = False,
        out: Location | None = None,
    ) -> Any:
        """Find substitutes for many items: a list of sentences, a dataframe, or a table in a file.

        The result keeps the items' own columns and order. A row that cannot be answered says why in `error`.
        `vectors` adds each target's vector as a sparse row; `inflect` gives forms in place of lemmas.
        With `out`, a file or a Dask dataframe of any size is streamed: to a `.csv`, `.tsv` or `.jsonl` file,
        or else to a folder of Parquet files, which the result then reads lazily.
        """
        from dctx.models.registry import built_spec
        from dctx.query.contextualize import BatchRequest, contextualize
        from dctx.query.streaming import stream

        snapshot = _snapshot_of(space)
        request = BatchRequest(
            snapshot, built_spec(snapshot, model), _checked_top(top), vectors, inflect, self.wording
        )
        if out is None:
            return contextualize(lambda: self._ready_for(snapshot), request, items)
        return stream(lambda: self._ready_for(snapshot), request, items, out)

    def rewrite(
        self,
        space: Space | Location,
        items: Any,
        *,
        top: int = 5,
        min_confidence: float = 0.0,
        model: str | None = None,
        rate: float | None = None,
        seed: int = 0,
        out: Location | None = None,
    ) -> Any:
        """Rewrite the items that `contextualize` takes. Each rewrite is a row, with its item's columns.

        With `out`, the rows go to that file, and a file or a Dask dataframe is read a part at a time.
        """
        from dctx.io.tables import write_in_parts
        from dctx.models.registry import built_spec
        from dctx.query.streaming import in_turn, is_streamed
        from dctx.rewriting.rewriter import Rewriter
        from dctx.rewriting.tables import rewrite_table

        spec = built_spec(snapshot := _snapshot_of(space), model)
        rewriter = Rewriter(snapshot, spec, _checked_top(top), min_confidence, rate, seed)
        connect = partial(self._ready_for, snapshot)
        if out is None:
            return rewrite_table(connect, rewriter, items, self.wording)
        parts = in_turn(connect, items) if is_streamed(items) else [items]
        return write_in_parts((rewrite_table(connect, rewriter, part, self.wording) for part in parts), out)

    def annotate(
        self,
        space: Space | Location,
        words: str | Iterable[str] | None = None,
        out: Location | None = None,
        *,
        pos: str | None = None,
        where: "Where" = None,
        top: int = 5,
        vectors: bool = False,
        grain: str = "normal",
        senses: "SensesFile | None" = None,
        model: str | None = None,
        using: Any = None,
        seed: int = 0,
    ) -> "dd.DataFrame":
        """Write every use of some words, or of all content words, to Parquet files in the folder `out`.

        A row has the use's address, sentence, metadata and sense, its `top` substitutes, and with `vectors`
        its vector. The same call completes a run that was stopped. The result reads the files lazily.
        """
        from dctx.senses.annotation import Annotation, annotate
        from dctx.senses.reader import use_reader
        from dctx.study.documents import documents_of

        if out is None:
            raise DctxError(
                "The rows need a folder.", Remedy("Name one, as in {}.", Option("out", "annotated"))
            )
        if top < 0:
            remedy = Remedy("{} must be 1 or more, or 0 for no substitutes.", Option("top"))
            raise DctxError(f"{top} is too small.", remedy)
        reader = use_reader(_snapshot_of(space), model, using, senses, seed, grain)
        documents = documents_of(reader.corpus)
        documents.select(conditions := documents.pinned(where))
        chosen = reader.words(words, pos), pos and part_of_speech(pos), conditions
        return annotate(
            lambda: self._ready_for(reader.corpus, reader.model_source),
            Annotation(reader, *chosen, top, vectors, ResultFolder.at(out)),
        )

    def hits(
        self,
        space: Space | Location,
        query: str,
        *,
        cql: bool = False,
        pos: str | None = None,
        feature: str | None = None,
        match: str = "any",
        where: "Where" = None,
        grain: str = "normal",
        senses: "SensesFile | None" = None,
        model: str | None = None,
        using: Any = None,
    ) -> "dd.DataFrame":
        """Return every hit of a query as a lazy dataframe, which the cluster's workers find when computed.

        The query, its options and the columns are those of `Space.concordance`.
        """
        from dctx.questions.common.senses import ChosenSenses
        from dctx.study.lazy_lines import lazy_lines
        from dctx.study.searches import search_for

        snapshot = _snapshot_of(space)
        search = search_for(snapshot, query, cql=cql, where=where, pos=pos, match=match, feature=feature)
        search = ChosenSenses(snapshot, grain, senses, model, using).in_search(search)
        self._ready_for(snapshot)
        return lazy_lines(snapshot, search)

    changes = _on_the_cluster(Space.changes)

    def evaluate(
        self,
        space: Space | Location,
        items: Location,
        gold: Location | None = None,
        *,
        candidates: Location | None = None,
        models: str | Sequence[str] = (),
        out: Location | None = None,
        mapping: Location | None = None,
        train: Location | None = None,
    ) -> dict[str, dict[str, Any]]:
        """Score `models`, by default all that the workspace holds, on a gold set.

        Returns `{model: {"gap", "tau_b", "best", "oot", ...}}`, times 100. `out` gets that and the answers.
        `mapping` is SemDis's list of spellings that count as the same guess.
        WiC, Usim, SWORDS, SemEval-2013 and DWUG need only `items`, and have measures of their own.
        `train` names the pairs on which WiC's threshold is chosen, if they do not lie beside `items`.
        """
        from dctx.evaluation.tasks import evaluate

        snapshot = _snapshot_of(space)
        cluster = self._ready_for(snapshot)
        files = {"candidates": candidates, "mapping": mapping, "train": train}
        return evaluate(cluster, snapshot, items, gold, _listed(models), out, **files)

    def _ready_for(self, *snapshots: Snapshot) -> distributed.Client:
        """Return the cluster, once its workers are known to be able to read these builds."""
        check_for_answering(self.dask, set(snapshots))
        return self.dask


def _snapshot_of(space: Space | Location) -> Snapshot:
    return (space if isinstance(space, Space) else open_space(space)).snapshot


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _checked_top(top: int) -> int:
    return int(Parameter("top", About("", least=1), int, ...).checked(top))
