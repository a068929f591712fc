"""`dctx explain`, `dctx senses` and `dctx topics`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import dctx
from dctx.cli import options as o
from dctx.cli.query import read_sentence


def explain(
    workspace: o.Workspace,
    sentence: o.Sentence,
    model: o.Model = None,
    top: o.Top = 5,
    pos: o.Pos = None,
    lemma: o.Lemma = None,
    as_json: o.Json = False,
) -> None:
    """Show what a context does to a word, and the evidence for each substitute."""
    explanation = dctx.open(workspace).explain(
        read_sentence(sentence), top, model=model, pos=pos, lemma=lemma
    )
    print(json.dumps(asdict(explanation), ensure_ascii=False) if as_json else explanation)


def senses(
    workspace: o.Workspace,
    word: Annotated[str, Argument(help="A lemma.")],
    pos: o.Pos = None,
    top: Annotated[int, Option(min=1, help="How many readings.")] = 5,
    as_json: o.Json = False,
) -> None:
    """List a word's main readings, each with its share, neighbours and typical contexts."""
    _print_groups(dctx.open(workspace).senses(word, pos, top), as_json)


def topics(
    workspace: o.Workspace,
    pos: o.Pos = "noun",
    top: Annotated[int | None, Option(min=1, help="How many dimensions. Default: all.")] = None,
    as_json: o.Json = False,
) -> None:
    """List the latent dimensions, largest first."""
    _print_groups(dctx.open(workspace).topics(pos or "noun", top), as_json)


def _print_groups(groups: list, as_json: bool) -> None:
    from dctx.reasons.display import groups_text

    print(json.dumps(list(map(asdict, groups)), ensure_ascii=False) if as_json else groups_text(groups))


COMMANDS = [explain, senses, topics]
