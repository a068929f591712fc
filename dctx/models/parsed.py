"""Reading queries the way a workspace's corpus was read."""

from collections.abc import Sequence

from dctx.corpus.occurrence import Occurrence
from dctx.corpus.pipelines import pipeline_for
from dctx.corpus.queries import Query, occurrences
from dctx.errors import QueryError
from dctx.workspace.snapshot import Snapshot


def parse_for(snapshot: Snapshot, queries: Sequence[Query | QueryError]) -> list[Occurrence | QueryError]:
    corpus = snapshot.settings["corpus"]
    return occurrences(queries, lambda: pipeline_for(corpus["language"], corpus["pipeline"]))
