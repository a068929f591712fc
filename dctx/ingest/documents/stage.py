"""The documents stage. Nothing is built from it, so new metadata costs no parsing and no counting."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.errors import Command, Message, Remedy, Setting, did_you_mean, log
from dctx.ingest.documents.files import CorpusFiles, report_naming
from dctx.ingest.documents.gathering import Gathered, gather
from dctx.ingest.documents.joining import Columns, joined, overlaid
from dctx.ingest.documents.names import NO_PATTERN, NamePattern
from dctx.ingest.documents.sheet import SHEET, Sheet
from dctx.ingest.documents.values import SAMPLE, Typed, declared_types, typed
from dctx.io.header import find_column
from dctx.runtime.tasks import run_tasks
from dctx.runtime.workers import Cluster
from dctx.workspace.additions import ADDITIONS, Addition, additions_of
from dctx.workspace.artifact import Artifact, fingerprint
from dctx.workspace.documents import DOCUMENTS, HAS_MONTH, OWN_COLUMNS, Field, fields_of, name_beside
from dctx.workspace.origins import files_of
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

SETTINGS = ("date_order", "name_fields", "fields", "field_paths")


class NamedSheet(NamedTuple):
    """A table of metadata, and the name of its file."""

    source: str
    table: pa.Table
    among: np.ndarray | None = None
    """Marks the documents that it may describe, if those are not all."""


class ListDocuments(Stage):
    """The stage that lists the documents, with the fields from their files, file names and tables."""

    name = "documents"
    version = 2

    def __init__(self, with_sheet: bool) -> None:
        self._with_sheet = with_sheet

    def check(self, snapshot: Snapshot) -> None:
        declared_types(snapshot.settings["corpus"].get("fields") or ())
        NamePattern.of(snapshot.settings["corpus"].get("name_fields") or NO_PATTERN)

    def plan(self, cluster: Cluster, snapshot: Snapshot) -> Artifact:
        is_input = {"corpus": True, Sheet.name: self._with_sheet, ADDITIONS: ADDITIONS in snapshot}
        self.inputs = tuple(name for name in is_input if is_input[name])
        return super().plan(cluster, snapshot)

    def settings(self, snapshot: Snapshot) -> Mapping[str, Any]:
        given = {key: snapshot.settings["corpus"].get(key) for key in SETTINGS}
        return {"files": fingerprint(files_of(snapshot["corpus"])), **given}

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        gathered = gather(cluster, snapshot["corpus"], out.scratch.unsynced)
        task = snapshot, gathered, self._with_sheet, out
        [statistics] = run_tasks(cluster, "Describing documents", _write_documents, [task])
        return out.commit([DOCUMENTS], statistics)

    def report(self, out: Artifact) -> None:
        report_fields(out.statistics, out.settings)
        fields = fields_of(out)
        if older := fields["document"].documents - fields["record"].documents:
            _report_older_documents(older, lack_files=fields["file"].documents < older)


def _write_documents(
    snapshot: Snapshot, gathered: Sequence[str], with_sheet: bool, out: Artifact
) -> dict[str, Any]:
    """Write the table, and return its statistics. It grows with the corpus, so the driver never holds it."""
    sources, fields, _ = Gathered.joined(Gathered.read(out.scratch, name) for name in gathered)
    sheet = _stored_sheet(snapshot[Sheet.name]) if with_sheet else None
    columns, statistics = described(
        sources, fields, snapshot.settings["corpus"], sheet, additions_of(snapshot)
    )
    stored = {name: column.values for name, column in columns.items()}
    stored |= {HAS_MONTH.format(name): each.has_month for name, each in columns.items() if each.has_month}
    out.folder.write_table(DOCUMENTS, pa.table(stored))
    return statistics


def described(
    sources: pa.Table,
    fields: Columns,
    settings: Mapping[str, Any],
    sheet: NamedSheet | None,
    additions: Sequence[Addition] = (),
) -> tuple[dict[str, Typed], dict[str, Any]]:
    """Give documents their typed columns, from their own `fields`, their files' names and the tables.

    `sources` has each document's `file`, `record` and `tokens`. Returns the columns, and statistics on them.
    """
    files = CorpusFiles(sources["file"], additions)
    fields = _with_spellings_merged(fields)
    id_field, made_ids = find_column(fields, "id") or "id", files.ids(sources["record"])
    fields = {id_field: pc.coalesce(fields.pop(id_field, made_ids), made_ids), **fields}
    sheets = [*([sheet] if sheet else []), *_sheets_of_additions(additions, sources["file"])]

    # Names come before tables, so that a table can correct their fields or be joined by one.
    from_names, naming = files.fields(settings.get("name_fields"))
    tables = [each.table for each in sheets]
    if not settings.get("name_fields") and (files.are_documents or not _are_dated(fields, tables)):
        years, naming["year"] = files.years(fields.get(find_column(fields, "year") or "year"))
        fields, _ = overlaid(fields, years)
    fields, _ = overlaid(fields, from_names)
    joins = []
    for each in sheets:
        fields, join = joined(fields, sources["file"], each.table, each.source, each.among)
        joins.append(join)

    columns, renamed = _columns(fields, sources, files, settings)
    return columns, {
        "fields": [asdict(Field.of(name, c.values, c.doubt, c.remedy)) for name, c in columns.items()],
        "join": joins.pop(0) if sheet else None,
        "added_joins": joins,
        "naming": naming,
        "renamed": renamed,
    }


def report_fields(statistics: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Log where the fields came from, and what was doubtful about them."""
    fields = {field["name"]: Field(**field) for field in statistics["fields"]}
    for name in statistics["renamed"]:
        log.info("The field %r is called 'meta_%s' here, since dctx has a column of that name.", name, name)
    by_path = [each.partition("=")[0].strip() for each in settings["field_paths"] or ()]
    for name in (*declared_types(settings["fields"] or ()), *by_path):
        if not find_column(fields, name):
            log.warning(
                Message(f"The declared field {name!r} is in no document.", did_you_mean(name, fields))
            )
    report_naming(statistics["naming"])
    for note in filter(None, (field.note for field in fields.values())):
        log.warning(note)
    if statistics["join"]:
        _report_join(statistics["join"], of_all_documents=True)
    for join in statistics["added_joins"][-1:]:
        _report_join(join, of_all_documents=False)


def _report_older_documents(count: int, lack_files: bool) -> None:
    cause = (
        f"{count:,} documents were read by an earlier release, which kept no metadata, spacing or offsets."
    )
    reread = Setting("corpus.reread", True)
    advice = [
        Remedy("To get those, name the corpus to {} with {}, which parses it again.", Command("run"), reread)
    ]
    if lack_files:
        advice.append(Remedy("Without that setting, it parses nothing and recovers only the files' names."))
    log.warning(Message(cause, *advice))


def _report_join(join: Mapping[str, Any], of_all_documents: bool) -> None:
    log.info("Metadata: {matched:,} documents have a row in {source}, by its column {key!r}".format(**join))
    if (rows := join["rows_unmatched"])["count"]:
        log.warning("Metadata: {count} of the rows match no document: {examples}".format(**rows))
    if of_all_documents and (documents := join["documents_unmatched"])["count"]:
        log.warning("Metadata: {count} of the documents have no row: {examples}".format(**documents))
    for name in join["overruled"]:
        log.info("Metadata: the table's values of %r replace the corpus's own.", name)


def _stored_sheet(sheet: Artifact, among: np.ndarray | None = None) -> NamedSheet:
    return NamedSheet(sheet.settings["source"], sheet.folder.read_table(SHEET), among)


def _sheets_of_additions(additions: Sequence[Addition], files: pa.ChunkedArray) -> list[NamedSheet]:
    """Give each table that came with an addition, and mark the documents that were added with it or later.

    Earlier documents may have the same ids or file names, and must not get its rows.
    """
    sheets = []
    for place, addition in enumerate(additions):
        if addition.sheet:
            names = pa.array([name for each in additions[place:] for name in each.files], pa.string())
            among = pc.is_in(files, names).to_numpy()
            among |= files.is_null().to_numpy() & np.maximum.accumulate(among)  # texts given in Python
            sheets.append(_stored_sheet(addition.sheet, among if addition.files and among.any() else None))
    return sheets


def _with_spellings_merged(fields: Columns) -> dict[str, pa.ChunkedArray]:
    """Make one field of `Year` in some files and `year` in others, unless a document has both."""
    merged: dict[str, pa.ChunkedArray] = {}
    for name, texts in fields.items():
        same = find_column(merged, name)
        if same and not texts.filter(merged[same].is_valid()).drop_null():
            merged[same] = pc.coalesce(merged[same], texts)
        else:
            merged[name] = texts
    return merged


def _are_dated(fields: Columns, tables: Sequence[pa.Table]) -> bool:
    """Say whether the documents have years or dates of their own, which say more than a file's name."""
    columns = [*fields.items(), *((name, table[name]) for table in tables for name in table.column_names)]
    return any(
        find_column([name], "year", "date")
        or Field.of(name, typed(name, texts.drop_null()[:SAMPLE], "dmy").values).is_date
        for name, texts in columns
    )


def _columns(
    fields: Columns, sources: pa.Table, files: CorpusFiles, settings: Mapping[str, Any]
) -> tuple[dict[str, Typed], list[str]]:
    """Put the typed fields among dctx's own columns. Returns them all, and the fields that were renamed."""
    own = {
        "document": pa.chunked_array([np.arange(len(sources))]),
        "file": sources["file"],
        "folder": files.folders(),
        "record": sources["record"],
        "tokens": sources["tokens"],
    }
    fields = {name: texts for name, texts in fields.items() if not _repeats(texts, own.get(name))}
    columns = {"document": Typed(own.pop("document")), **_typed(fields, settings)}
    columns |= {name: Typed(values) for name, values in own.items()}
    return columns, [name for name in fields if name in OWN_COLUMNS]


def _repeats(texts: pa.ChunkedArray, own: pa.ChunkedArray | None) -> bool:
    """Say whether a field only repeats one of dctx's own columns, as in a table that dctx exported."""
    return own is not None and pc.coalesce(texts, own.cast(pa.string())).equals(own.cast(pa.string()))


def _typed(fields: Columns, settings: Mapping[str, Any]) -> dict[str, Typed]:
    """Give the fields their types, and names that none of dctx's own columns has."""
    taken = {*OWN_COLUMNS, *fields}
    renamed = {name_beside(name, taken) if name in OWN_COLUMNS else name: fields[name] for name in fields}
    declared = declared_types(settings.get("fields") or ())
    kinds = {find_column(renamed, name, f"meta_{name}"): kind for name, kind in declared.items()}
    order = settings.get("date_order")
    return {name: typed(name, texts, order, kinds.get(name)) for name, texts in renamed.items()}
