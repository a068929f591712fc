"""Bundles: the files that one task reads and one artifact holds. Most are a single file."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby

from distributed import Client

from dctx.errors import DamagedFileError
from dctx.ingest.files import CorpusFile, find_files
from dctx.ingest.formats.base import Layout
from dctx.ingest.reading import READER_VERSION, Reader, reader_for
from dctx.ingest.settings import CorpusSettings
from dctx.ingest.shards.older import find_older_shards, older_shards_at
from dctx.ingest.sources import Finding, Source, examine
from dctx.io.batches import batches
from dctx.io.folder import Folder
from dctx.runtime.admission import require_same
from dctx.runtime.tasks import run_tasks
from dctx.workspace.artifact import MANIFEST, Artifact, fingerprint

DIGESTS = "digests.json"
MOST_FILES_KEPT_APART = 100
FILES_PER_BUNDLE = 250
MOST_DIGESTS_OF_OTHER_FILES = 1_000_000
BYTES_PER_DIGEST_TASK = 100_000_000


@dataclass(frozen=True)
class Bundle:
    """Files of one layout, the reader for them, and the artifact that holds their shards."""

    artifact: Artifact
    sources: tuple[Source, ...]
    reader: Reader
    is_older: bool = False
    """Whether an earlier release's reader made its shards."""

    @property
    def files(self) -> list[CorpusFile]:
        return [source.file for source in self.sources]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def examine_on(
    cluster: Client, root: Folder, files: Sequence[CorpusFile], settings: CorpusSettings
) -> list[Finding]:
    """Find each file's layout and digest. Those of a file that has not been touched are remembered."""
    try:
        remembered = root.read_json(DIGESTS)
    except DamagedFileError:
        remembered = {}
    deciding = {"format", "columns", "encoding", "encoding_errors", "text_column", "text_path", "field_paths"}
    detection = [READER_VERSION, settings.model_dump(include=deciding)]
    keys = {file: fingerprint([file.stamp, *detection]) for file in files if file.stamp}
    findings: dict[CorpusFile, Finding] = {}
    for file, key in keys.items():
        if key in remembered:
            layout, digest = remembered[key]
            findings[file] = Source(file, Layout.of(layout), digest)
    new = [file for file in files if file not in findings]
    runs = list(
        batches(new, lambda file: file.size + BYTES_PER_DIGEST_TASK / FILES_PER_BUNDLE, BYTES_PER_DIGEST_TASK)
    )
    if runs:
        remedy = "Put the corpus on a disk that all share, or in a bucket."
        require_same(cluster, "the corpus", remedy, _size_seen, new[0])
    arguments, sizes = [(run, settings) for run in runs], [len(run) for run in runs]
    results = run_tasks(cluster, "Examining files", _examine_and_digest, arguments, unit="files", sizes=sizes)
    for run, result in zip(runs, results, strict=True):
        findings.update(zip(run, result, strict=True))
    sources = [found for found in findings.values() if isinstance(found, Source) and found.file in keys]
    if runs and sources:
        earlier = dict(list(remembered.items())[-MOST_DIGESTS_OF_OTHER_FILES:])
        latest = {keys[source.file]: [asdict(source.layout), source.digest] for source in sources}
        root.write_json(DIGESTS, earlier | latest)
    return [findings[file] for file in files]


def _size_seen(file: CorpusFile) -> str:
    stored = find_files(file.member.archive if file.member else file.url)[0][0]
    return f"{stored.size:,} bytes in {stored.name}"


def _examine_and_digest(files: Sequence[CorpusFile], settings: CorpusSettings) -> list[Finding]:
    findings = [examine(file, settings) for file in files]
    return [
        replace(each, digest=each.file.digest()) if isinstance(each, Source) else each for each in findings
    ]


def plan_bundles(root: Folder, sources: Sequence[Source], settings: CorpusSettings) -> list[Bundle]:
    """Group files into bundles. Those that an older release read keep its shards, unless `reread` is set."""
    bundles = _plan_anew(root, sources, settings, len(sources))
    read = {
        source for bundle in bundles if bundle.artifact.folder.size(MANIFEST) for source in bundle.sources
    }
    if settings.reread or read.issuperset(sources) or not (older := find_older_shards(root, settings)):
        return bundles
    bundles, rest, place = [], list[Source](), 0
    while place < len(sources):
        found = older_shards_at(older, sources, place)
        if found and read.isdisjoint(members := tuple(sources[place : place + len(found.digests)])):
            bundles += [
                *_plan_anew(root, rest, settings, len(sources)),
                Bundle(found.artifact, members, found.reader, is_older=True),
            ]
            rest, place = [], place + len(members)
        else:
            rest.append(sources[place])
            place += 1
    return bundles + _plan_anew(root, rest, settings, len(sources))


def _plan_anew(root: Folder, sources: Sequence[Source], settings: CorpusSettings, files: int) -> list[Bundle]:
    """Plan bundles for some sources of a corpus that has so many `files` in all."""
    bundles = []
    for layout, alike in groupby(sources, lambda source: source.layout):
        reader = reader_for(layout, settings)
        recipe = reader.recipe()
        apart = files <= MOST_FILES_KEPT_APART
        for members in ([source] for source in alike) if apart else _gather(list(alike), reader.shard_bytes):
            artifact = Artifact.plan(
                root, "tokens", {**recipe, "files": [source.digest for source in members]}
            )
            bundles.append(Bundle(artifact, tuple(members), reader))
    return bundles


def _gather(sources: Sequence[Source], shard_bytes: int) -> Iterator[list[Source]]:
    """Yield runs of small files. A file alone decides whether it ends a run, so a change redoes one run."""
    target = shard_bytes / 4 if shard_bytes < 10_000_000 else shard_bytes / 16  # files may be compressed
    run: list[Source] = []
    for source in sources:
        if source.file.size >= target and run:
            yield run
            run = []
        run.append(source)
        uniform = int(source.digest[:8], 16) / 16**8
        if uniform < source.file.size / target + 1 / FILES_PER_BUNDLE:
            yield run
            run = []
    if run:
        yield run
