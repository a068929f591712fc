"""`dctx run`, its single stages, `dctx add` and `dctx demo`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from dctx.cli import options as o
from dctx.errors import log

if TYPE_CHECKING:
    from dctx.client import Client


@contextmanager
def _client(scheduler: str | None, workers: int | None, memory: str | None) -> Iterator["Client"]:
    from dctx.client import Client

    try:
        with Client(scheduler, workers=workers, memory=memory) as client:
            yield client
    except KeyboardInterrupt:
        log.warning("Interrupted. Finished work is kept: run the same command again to resume.")
        raise


def _command(name: str, until: str | None, description: str) -> Callable[..., None]:
    @o.with_settings
    def command(
        settings: dict[str, Any],
        workspace: o.Workspace,
        corpus: o.Corpus = None,
        config: o.Config = None,
        models: o.Models = None,
        workers: o.Workers = None,
        memory: o.Memory = None,
        scheduler: o.Scheduler = None,
    ) -> None:
        started = time.monotonic()
        with _client(scheduler, workers, memory) as client:
            space = client.build(
                corpus or None, workspace, config, settings=settings, models=models or (), until=until
            )
        if until is None:
            from dctx.cli.summary import summary

            log.info(summary(space.snapshot, workspace, time.monotonic() - started))

    command.__name__, command.__doc__ = name, description
    return command


@o.with_settings
def add(
    settings: dict[str, Any],
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, globs or URLs.")],
    workspace: o.Workspace,
    workers: o.Workers = None,
    memory: o.Memory = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Add documents to a workspace. Only they are parsed and indexed, and the models stay as they are."""
    with _client(scheduler, workers, memory) as client:
        client.add(workspace, paths, settings=settings)


def demo(
    workspace: o.Workspace = "dctx-demo",
    workers: o.Workers = None,
    memory: o.Memory = None,
    scheduler: o.Scheduler = None,
    serve: Annotated[bool, Option("--serve", help="Then show it in the browser.")] = False,
    port: o.Port = None,
) -> None:
    """Run the whole job on a small synthetic corpus. Downloads nothing."""
    from dctx.demo.tour import tour

    with _client(scheduler, workers, memory) as client:
        print(tour(client, workspace), flush=True)
    if serve:
        from dctx.server.running import run

        run(workspace, port=port)


COMMANDS = [
    demo,
    add,
    _command("run", None, "Build a model from a corpus, or go on where a build stopped."),
    _command("ingest", "ingest", "Read and parse a corpus into token shards."),
    _command("index", "index", "Make the corpus searchable, and build no model."),
    _command("count", "count", "Build the vocabularies and co-occurrence counts."),
    _command("factorize", "factorize", "Factorise the counts."),
]
