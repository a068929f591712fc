"""Running stages on a workspace, in order, each only as far as it is missing or stale."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from distributed import Client

from dctx.config import Config, Settings, read_config, settings_from
from dctx.counts.stage import COUNT, WEIGH
from dctx.counts.terms.stage import TERMS
from dctx.errors import DamagedFileError, DctxError, Message, Option, Remedy, log
from dctx.index.stage import INDEX
from dctx.ingest.documents.sheet import Sheet, remembered_as
from dctx.ingest.documents.stage import ListDocuments
from dctx.ingest.stage import Ingest, MergeSegments, RecordAdditions, RestoreListing
from dctx.io.folder import Folder
from dctx.models import choice
from dctx.models.inflection import INFLECTIONS
from dctx.models.pretrained.checkpoint import check_reachable
from dctx.models.registry import COMMON_STAGES, GROUPS, all_specs, default_model, specs_named
from dctx.models.settings import AUTO, ModelSettings
from dctx.nmf.cluster.stored import check_plan
from dctx.nmf.stage import FACTORIZE
from dctx.preflight import check_for_building
from dctx.runtime.progress import whole_job
from dctx.runtime.schedule import Schedule
from dctx.runtime.workers import ClusterError
from dctx.timing import Timing
from dctx.workspace.additions import ADDITIONS
from dctx.workspace.damage import remove_corrupt_files
from dctx.workspace.origins import files_of
from dctx.workspace.sampling import damage_to_shards
from dctx.workspace.snapshot import Snapshot, TooLittleTextError
from dctx.workspace.stage import Stage, brought_up_to_date
from dctx.workspace.tokens import READ_AGAIN
from dctx.workspace.writer import Writer, current_pointer, writing

SECTIONS = {"ingest": "corpus", "index": "corpus", "count": "counts", "factorize": "nmf", "models": "models"}
"""The steps after which a build can stop, in order, each with the section of the settings that it applies."""
STAGES = tuple(SECTIONS)
SETTINGS_OF_ANY_CORPUS = ("language", "pipeline", "metadata", "date_order", "name_fields", "fields")


@dataclass(frozen=True)
class BuildRequest:
    """What to build. Settings that it does not give are those that the workspace was last built with."""

    root: Folder
    corpus: Any
    config: Config | None
    overrides: Mapping[str, Any]
    models: Sequence[str] = ()
    last_stage: str = "models"
    metadata: Any = None
    """A file or a table in memory, in place of `corpus.metadata`."""

    def settings(self, draft: Snapshot) -> Settings:
        """Work out the settings of this run: the request's, over those that the workspace recorded."""
        recorded = dict(draft.settings)
        reading = recorded.pop("corpus", {})
        models = ModelSettings.upgraded(recorded.get("models", {}))
        recorded["models"] = {key: value for key, value in models.items() if key != "default"}
        if self.corpus is not None:  # an earlier corpus's format or encoding could misread this one
            reading = {key: reading[key] for key in SETTINGS_OF_ANY_CORPUS if key in reading}
        base = read_config(self.config) if self.config else {**read_config("default"), **recorded}
        settings = settings_from({"corpus": reading}, base, self.overrides)
        asked, default = choice.requested_models(settings.models, self.models, models)
        # Models with statistics of their own are remembered, so that a rebuild keeps them current.
        absent = {*models.get("build", ())} - {*all_specs(), *self.models, *GROUPS}
        wanted = [
            name
            for name in dict.fromkeys(asked)
            if name in absent or any(spec.needs for spec in specs_named([name]))
        ]
        sheet = remembered_as(settings.corpus.metadata if self.metadata is None else self.metadata)
        decided = {"models.build": wanted, "models.default": default, "corpus.metadata": sheet}
        return settings_from(settings.model_dump(), decided)

    def awaits_size(self, settings: Settings) -> bool:
        """Whether this run is to choose the default model, once it knows the size of the corpus."""
        return self.last_stage == "models" and AUTO in settings.models.build


def build(request: BuildRequest, connect: Callable[[], Client]) -> Snapshot:
    """Run the stages up to the last one asked for. Mistakes are reported before a cluster is started."""
    _check(request, current_pointer(request.root).draft)
    with writing(request.root) as writer, whole_job() as schedule:
        settings = request.settings(writer.pointer.draft)
        for name in {*settings.models.build} - {*all_specs(), *GROUPS}:
            log.warning("The model %s is not registered here, so its stages are not kept up to date.", name)
        cluster = connect()
        check_for_building(cluster, request.root)
        remove_corrupt_files(cluster, request.root)
        if request.corpus is None:
            _check_shards(writer.pointer.draft)
        if request.corpus is not None and request.last_stage in ("factorize", "models"):
            _warn_of_large_plan(cluster, settings)
        earlier_default = default_model(writer.pointer.published)
        built = _run(cluster, writer, request, settings, schedule)
        if request.last_stage == "models":
            stages = chain(*_steps(request, settings, built).values())
            writer.remove_unused(scaffolds={each.name for stage in stages for each in stage.scaffolds})
            if not request.awaits_size(settings) and (default := default_model(built)):
                log.info(choice.note_on_default(default, earlier_default, _tokens(built)))
    return built


def _check(request: BuildRequest, draft: Snapshot) -> None:
    settings = request.settings(draft)
    if request.corpus is None and "corpus" not in draft:
        raise DctxError(
            f"The workspace {request.root.url} has no corpus yet.",
            Remedy("Name one with {}.", Option("corpus")),
        )
    if request.corpus is None:
        _check_shards(draft)
    for stage in chain(*_steps(request, settings, draft).values()):
        stage.check(replace(draft, settings=settings.model_dump(mode="json")))
    may_be_small = request.corpus is not None or choice.best_model(_tokens(draft)) == "hybrid"
    if request.awaits_size(settings) and may_be_small:
        check_reachable(settings.models.hybrid.model_for(settings.corpus.language))


def _tokens(snapshot: Snapshot) -> int:
    return int(snapshot["corpus"].statistics["tokens"])


def _with_default_chosen(draft: Snapshot) -> Snapshot:
    """Let the size of the corpus choose the default model, and fetch what that needs."""
    models = choice.chosen_by_size(ModelSettings.of(draft), _tokens(draft))
    log.info(choice.note_on_choice(_tokens(draft)))
    chosen = replace(draft, settings={**draft.settings, "models": models.model_dump(mode="json")})
    for stage in _model_stages(models):
        stage.check(chosen)
    return chosen


def _check_shards(draft: Snapshot) -> None:
    """Refuse damaged token shards or names of files, which only the corpus itself can restore."""
    try:
        damage = damage_to_shards(draft["corpus"])
        files_of(draft["corpus"])
    except DamagedFileError as error:
        damage = Message(error.cause, READ_AGAIN)
    if damage:
        raise DamagedFileError(damage.cause, *damage.advice)


def _run(
    cluster: Client, writer: Writer, request: BuildRequest, settings: Settings, schedule: Schedule
) -> Snapshot:
    """Take each step, and publish the result.

    The draft remembers all the settings, so that an interrupted run can go on. If the request itself fails,
    the draft goes back to the last step that succeeded, so that the next run does not fail in the same way.
    """
    earlier = fallback = writer.pointer.draft
    steps, applied = _steps(request, settings, earlier), dict[str, Any]()
    draft = replace(earlier, settings=settings.model_dump(mode="json"), skipped={})
    had_models = "factors" in writer.pointer.published
    later_stages = partial(_later_stages, request, settings)
    timing = Timing(cluster, settings, schedule, later_stages) if log.isEnabledFor(logging.INFO) else None
    try:
        for step, stages in steps.items():
            for stage in stages:
                schedule.begin(stage.name)
                if timing and isinstance(stage, Ingest):
                    stage.on_reading = partial(timing.before_reading, draft)
                writer.save(draft := _built_or_skipped(cluster, draft, stage))
            if timing and step == "ingest":
                timing.after_reading(draft, _tokens(draft))
            if had_models and COUNT.name in draft.skipped:
                fallback = earlier
                remedy = Remedy(
                    "The workspace keeps its last build. To search this text alone, use a new one."
                )
                raise DctxError(draft.skipped[COUNT.name], remedy)
            applied[SECTIONS[step]] = draft.settings[SECTIONS[step]]
            fallback = replace(draft, settings={**earlier.settings, **applied})
            if step == "index" and not had_models:
                writer.publish(_for_readers(draft, writer.pointer.published, applied))
            if step == "count" and request.awaits_size(settings) and COUNT.name not in draft.skipped:
                draft = _with_default_chosen(draft)
                steps["models"] = _model_stages(ModelSettings.of(draft))
    except Exception as error:
        if not _is_interruption(error):
            writer.save(fallback)
        raise
    built = _for_readers(draft, writer.pointer.published, applied)
    if "factors" in draft or not had_models:  # a new corpus alone would take the models from their readers
        writer.publish(built)
    return built


def _later_stages(request: BuildRequest, settings: Settings, draft: Snapshot, tokens: float) -> list[Stage]:
    """List the stages that will follow reading, if the corpus has about so many tokens."""
    steps = _steps(request, settings, draft)
    if request.awaits_size(settings):
        steps["models"] = _model_stages(choice.chosen_by_size(settings.models, round(tokens)))
    return [stage for step, stages in steps.items() if step != "ingest" for stage in stages]


def _built_or_skipped(cluster: Client, draft: Snapshot, stage: Stage) -> Snapshot:
    try:
        if stage not in (TERMS, INFLECTIONS):  # which also serve questions about the corpus
            draft.refuse_if_skipped([COUNT.name])  # no model answers without counts
        return brought_up_to_date(cluster, draft, stage)
    except TooLittleTextError as error:
        if error.cause not in draft.skipped.values():
            skipped = (
                "Every model is skipped" if stage is COUNT else f"Models that need {stage.name} are skipped"
            )
            log.warning(Message(f"{skipped}, but the corpus can be searched. {error.cause}", *error.advice))
        return replace(draft.without(stage.name), skipped={**draft.skipped, stage.name: error.cause})


def _is_interruption(error: Exception) -> bool:
    """Whether the workers or the storage failed, so that the same request may yet succeed."""
    return isinstance(error, ClusterError | DamagedFileError | OSError) or isinstance(
        error.__cause__, OSError
    )


def _for_readers(draft: Snapshot, published: Snapshot, applied: Mapping[str, Any]) -> Snapshot:
    """The draft with only those of its settings whose stages have run."""
    if "models" in applied:
        return draft
    settings = {**published.settings, **applied}
    if "nmf" in applied:  # `models.mix` needs nothing but the factors
        settings["models"] = {**settings.get("models", {}), "mix": draft.settings["models"]["mix"]}
    return replace(draft, settings=settings)


def _warn_of_large_plan(cluster: Client, settings: Settings) -> None:
    """Warn if the factors may not fit. Only the counts can tell for certain, but they may be hours away."""
    sizes = settings.counts
    words = min(sizes.words, sizes.common_words)
    try:
        check_plan(cluster, words, sizes.features, sizes.context_words, sizes.block_rows, settings.nmf)
    except DctxError as error:
        log.warning("If the corpus fills the vocabularies, this run will stop after counting. %s", error)


def _steps(request: BuildRequest, settings: Settings, draft: Snapshot) -> dict[str, list[Stage]]:
    """The stages of each step, up to the last one that was asked for."""
    steps: dict[str, list[Stage]] = {
        "ingest": [
            *([Sheet(request.metadata)] if settings.corpus.metadata else []),
            *_corpus_stages(request, draft),
            ListDocuments(with_sheet=bool(settings.corpus.metadata)),
        ],
        "index": [INDEX],
        "count": [COUNT, WEIGH],
        "factorize": [FACTORIZE],
        "models": _model_stages(settings.models),
    }
    return dict(islice(steps.items(), STAGES.index(request.last_stage) + 1))


def _model_stages(models: ModelSettings) -> list[Stage]:
    specs = specs_named(name for name in models.build if name in (*all_specs(), *GROUPS))
    stages = dict.fromkeys([TERMS, *COMMON_STAGES, *(stage for spec in specs for stage in spec.needs)])
    return [stage for stage in stages if stage is not FACTORIZE]


def _corpus_stages(request: BuildRequest, draft: Snapshot) -> list[Stage]:
    if request.corpus is not None:
        ingest = Ingest(request.corpus)
        return [ingest, RecordAdditions(ingest)] if ADDITIONS in draft else [ingest]
    stages: list[Stage] = [RestoreListing()] if draft["corpus"].damaged_files() else []
    builds_models = SECTIONS[request.last_stage] != "corpus"
    return [*stages, MergeSegments()] if draft.before_additions and builds_models else stages
