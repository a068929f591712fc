"""The stage that chooses the terms."""

from typing import Any

from dctx.counts.stage import count_settings
from dctx.counts.tally import ENTRY_TALLY
from dctx.counts.terms.choice import TermChoice
from dctx.counts.terms.settings import TermSettings
from dctx.counts.terms.store import FILES, Terms
from dctx.errors import log
from dctx.linguistics.analysis import analysis_version
from dctx.runtime.workers import Cluster
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

ABSENT_NAMED = 20


class TermStage(Stage):
    """The stage that chooses the multiword terms, and reports those of the user's that are absent."""

    name, inputs, scaffolds = "terms", ("corpus",), (ENTRY_TALLY,)

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        return {
            **TermSettings.of(snapshot).model_dump(mode="json"),
            "stop_words": count_settings(snapshot).stop_words,
            "analysis": analysis_version(snapshot.settings["corpus"]["language"]),
        }

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        settings, stop_words = TermSettings.of(snapshot), frozenset(count_settings(snapshot).stop_words or ())
        TermChoice(settings, stop_words, snapshot["corpus"].statistics["tokens"]).make(cluster, snapshot, out)
        terms = Terms(*map(out.folder.read_table, FILES))
        absent = [term for term in settings.own if terms.named(term) is None]
        return out.commit(FILES, {"terms": len(terms), "absent": absent})

    def report(self, out: Artifact) -> None:
        if absent := out.statistics["absent"]:
            named = ", ".join(absent[:ABSENT_NAMED])
            if len(absent) > ABSENT_NAMED:
                named += f", and the others in {out.folder.url}/manifest.json"
            log.warning("%d of your terms are not in the corpus, or are single words: %s", len(absent), named)


TERMS = TermStage()
