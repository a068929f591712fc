"""The lines that end `dctx run`: what was built, and what to try."""

import shlex

from dctx.counts.store import Counts, modelled_parts
from dctx.models.registry import built_models, default_embedder, default_model
from dctx.runtime.progress import roughly
from dctx.workspace.snapshot import Snapshot


def summary(built: Snapshot, workspace: str, seconds: float) -> str:
    """Describe a finished build, with commands that ask about one of its own words."""
    sizes = "{documents:,} documents and {tokens:,} tokens".format(**built["corpus"].statistics)
    lines = [f"{workspace} is ready{f', after {roughly(seconds)}' * (seconds >= 5)}, with {sizes}."]
    questions: list[tuple[str, ...]] = [("wordlist",)]
    if default := default_model(built):
        others = [name for name in built_models(built) if name != default]
        lines.append(f"It answers with {default}" + (f", or with {', '.join(others)}." if others else "."))
        word = Counts(built["counts"], modelled_parts(built["counts"])[0]).words.names[0]
        names = ["concordance", "sketch", "similar", *["senses"] * bool(default_embedder(built))]
        questions = [(name, word) for name in names]
    commands = [shlex.join(["dctx", *each, "--workspace", workspace]) for each in (*questions, ("serve",))]
    return "\n".join([*lines, "Try:", *(f"  {command}" for command in commands)])
