"""Readers of raw text. Each yields documents, and a document is a stream of lines."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby

from dctx.corpus.formats.base import MAX_RECORD_LENGTH, BadRecords
from dctx.corpus.formats.passages import TextLine, lines_of_record, split_lines
from dctx.corpus.settings import CorpusSettings
from dctx.errors import DctxError, did_you_mean

Documents = Iterator[Iterable[TextLine]]
_LEFTOVER_TAG = re.compile(r"</?[A-Za-z][\w:]*(\s+[\w:-]+\s*=[^<>]{0,300})?\s*/?>")
_ENTITY = re.compile(r"&(#\d{1,7}|#x[\da-fA-F]{1,6}|\w{2,8});")


def read_text(text: Iterable[str], settings: CorpusSettings, bad: BadRecords) -> Documents:
    openings: dict[str, Callable[[TextLine], bool]] = {
        "file": lambda line: False,
        "paragraph": lambda line: not line.text.strip(),
        "line": lambda line: True,
    }
    return _divide(split_lines(text), openings[settings.document])


def read_ukwac(text: Iterable[str], settings: CorpusSettings, bad: BadRecords) -> Documents:
    def is_address(line: TextLine) -> bool:
        return line.text.lstrip().startswith("CURRENT URL ") and not line.continued

    for document in _divide(split_lines(text), is_address):
        yield (line for line in document if not is_address(line))


def read_wikiextractor(text: Iterable[str], settings: CorpusSettings, bad: BadRecords) -> Documents:
    """It only looks like XML: nothing is escaped reliably, so no XML parser could read it."""
    for document in _divide(split_lines(text), lambda line: line.text.lstrip().startswith("<doc ")):
        yield _article(document)


def _article(lines: Iterable[TextLine]) -> Iterator[TextLine]:
    title = None
    for line in lines:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), line.text)
        if text.lstrip().startswith("<doc ") and not line.continued:
            title = "".join(re.findall(r' title="(.*)"\s*>', text))
        elif text.strip() == title:
            title = None  # the title, repeated as the first line, is no sentence
            yield line._replace(text="")
        else:
            title = None if text.strip() else title
            yield line._replace(text=_LEFTOVER_TAG.sub(" ", text))


def read_json_lines(text: Iterable[str], settings: CorpusSettings, bad: BadRecords) -> Documents:
    key = None
    for number, line in _whole_lines(text, bad):
        try:
            record = json.loads(line.lstrip("\ufeff"), strict=False)
        except (ValueError, RecursionError) as error:
            record = error
        if not isinstance(record, dict):
            if key is None and (line.lstrip().startswith("[") or line.strip() == "{"):
                raise DctxError(
                    f"{bad.file} is one JSON value, not JSON Lines with an object on each line. "
                    "Convert it, for example with: jq -c '.[]'"
                )
            bad.report(number, f"not a JSON object ({getattr(record, 'msg', 'but another value')})")
            continue
        if key not in record:
            found = find_column(record, settings.text_column)
            if found is None:
                if key is None and not bad.skip:
                    raise no_such_column(f"{bad.file}, line {number},", record, settings.text_column)
                bad.report(number, f"the record has no {settings.text_column!r}")
                continue
            key = found
        if isinstance(record[key], str):
            yield lines_of_record(number, record[key])
        elif record[key] is not None:
            bad.report(number, f"{key!r} holds {type(record[key]).__name__}, not text")


def find_column(names: Iterable[str], wanted: str) -> str | None:
    """The name that is `wanted`, or else differs from it only in case and outer spaces."""
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    return wanted if wanted in alike else next(iter(alike), None)


def no_such_column(place: str, names: Iterable[str], wanted: str) -> DctxError:
    hint = did_you_mean(wanted, [name[:40] for name in list(names)[:30]])
    return DctxError(f"{place} has no column {wanted!r}. Name the one with the text by --text-column. {hint}")


def _whole_lines(text: Iterable[str], bad: BadRecords) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, and their numbers."""
    number, parts, length = 1, list[str](), 0
    for block in chain(text, "\n"):
        for part in re.findall(r"[^\n]*\n|[^\n]+", block):
            if length <= MAX_RECORD_LENGTH < length + len(part):
                bad.report(number, f"a record is longer than the limit of {MAX_RECORD_LENGTH:,} characters")
                parts.clear()
            length += len(part)
            if length <= MAX_RECORD_LENGTH:
                parts.append(part)
            if part.endswith("\n"):
                line, parts, length = "".join(parts), [], 0
                if line and not line.isspace():
                    yield number, line
                number += 1


def _divide(lines: Iterable[TextLine], opens: Callable[[TextLine], bool]) -> Documents:
    documents = 0

    def document_of(line: TextLine) -> int:
        nonlocal documents
        documents += not line.continued and opens(line)
        return documents

    return (document for _, document in groupby(lines, document_of))
