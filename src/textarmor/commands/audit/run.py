"""How easily is the model fooled?"""

from collections.abc import Mapping, Sequence
from typing import cast

import textarmor.commands.audit.report  # noqa: F401  (it registers the result's views)
from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.choice import Choice, check_suited, choose, parse_attacks, runnable
from textarmor.attacks.limits import DEFAULT_FILLER_WORDS, Limits
from textarmor.attacks.options import parse_budgets
from textarmor.attacks.recipe import Attack
from textarmor.attacks.runner import AttackPlan, AttackRunner
from textarmor.commands.audit.advice import Adviser
from textarmor.commands.audit.command_lines import CommandWriter
from textarmor.commands.audit.earlier import Earlier
from textarmor.commands.audit.export import export_file, export_successes
from textarmor.commands.audit.findings import findings_of
from textarmor.commands.audit.gates import gated_comparison, threshold_gate
from textarmor.commands.audit.language import AuditLanguage, audit_language
from textarmor.commands.audit.session import AuditSession
from textarmor.commands.audit.settings import AuditSettings
from textarmor.commands.audit.spending import check_cap_suits, check_one_machine
from textarmor.commands.audit.verdict import audit_notes, audit_verdict
from textarmor.commands.budgeting import start_count
from textarmor.commands.inputs import open_inputs, sampled
from textarmor.commands.loading import open_model
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError
from textarmor.data.labels import class_index
from textarmor.data.synonyms import read_synonyms
from textarmor.jobs.cluster.workers import connected
from textarmor.jobs.files import digest
from textarmor.jobs.layout import GATED_FILES
from textarmor.models.meter import unmetered
from textarmor.models.options import ModelOptions, ModelSource
from textarmor.pages.result import SavedSettings
from textarmor.runtime.device import pick_device
from textarmor.tasks.audit import Audit
from textarmor.tasks.model import Model
from textarmor.tasks.table import AnyAudit, task_of
from textarmor.text.languages.table import language_of

_DEFAULT_LIMITS = {"budgets": [3], "max_filler_words": DEFAULT_FILLER_WORDS, "language_rules": True}


@command(AuditSettings)
def audit(settings: AuditSettings, run: Run) -> AnyAudit:
    """Attack the model on each labelled row, and measure what is left of its accuracy or its F1.

    With `against`, the rows, attacks and limits are that audit's. The gates set `result.passed`,
    and raise nothing.

    Returns:
        The figures of each attack and of the `worst_case`, a `verdict`, the `findings`, and the
        attacked `rows`.

    Example:
        >>> import textarmor
        >>> def spam_filter(texts):
        ...     return ["spam" if "prize" in text.split() else "ham" for text in texts]
        >>> rows = [("claim your prize", "spam"), ("see you at lunch", "ham")]
        >>> result = textarmor.audit(spam_filter, rows, attacks="typo")
        >>> [row.status for row in result.rows]
        ['success', 'failed']
    """
    check_one_machine(settings)
    export = export_file(settings)
    start_count(settings, run)
    named, custom_attacks = parse_attacks(settings.attacks)
    given_language = None if settings.language is None else language_of(settings.language)
    earlier = _earlier_audit(settings)
    synonyms = None if settings.synonyms is None else read_synonyms(settings.synonyms)
    model, whole = open_inputs(settings.model, settings.data, settings, need_label=True)
    check_cap_suits(model)
    seed = _seed(settings, earlier)
    data = earlier.same_rows(whole) if earlier else sampled(whole, settings, seed)
    device = str(pick_device(settings.device))
    surrogate = _open_surrogate(settings.surrogate, model, device)
    limits = _shared_limits(settings, model, synonyms, earlier)
    language = audit_language(given_language, whole, earlier)

    plan = AttackPlan(
        model=model,
        surrogate=surrogate,
        language=language.language,
        limits=Limits(
            budgets=tuple(limits.budgets),
            max_chars=limits.max_chars,
            max_filler_words=limits.max_filler_words,
            max_queries=limits.max_queries,
            language_rules=limits.language_rules,
            rules=tuple(settings.rules),
        ),
        min_similarity=limits.min_similarity,
        target_class=limits.target_class,
        from_class=limits.from_class,
        judge=settings.judge,
        seed=seed,
        custom_attacks=custom_attacks,
        synonyms=synonyms,
        paraphraser=settings.paraphraser,
        epsilon=settings.epsilon,
        audited=data.examples,
        spare=_spare_rows(whole, data),
        replays=earlier.successes if earlier else {},
    )
    runner = AttackRunner(plan, device)
    choice = _choose_attacks(named, custom_attacks, runner, earlier)
    saved = run.saved_settings(
        **limits.model_dump(),
        attacks=choice.names or list(choice.missed),
        language=plan.language.code,
        paraphraser=settings.paraphraser if "paraphrase" in choice.names else None,
        surrogate=surrogate.name if surrogate else None,
        against=earlier.name if earlier else None,
        threshold=model.named_threshold,
        skip_broken=_skips_broken(settings, model),
        seed=seed,
        device=device,
        **_cap_setting(settings),
    )

    workers = run.resources.enter_context(connected(settings.cluster, run.progress))
    replayed = [row.candidate for row in plan.replays.values()]
    output = run.claim(
        saved,
        model.labels,
        whole.examples,
        replayed,
        bool(settings.max_total_queries),
        files=GATED_FILES,
        inputs=[settings.data],
    )
    if workers:
        workers.choose_device(settings.device)
    session = AuditSession(runner, choice, saved, data, workers, output, run.progress)
    result = _gated(session.result(), plan, choice, earlier)
    notes = _notes(result, model, language)
    if export:
        notes.append(export_successes(result, export))
    kinds = {attack.name: attack.kind for attack in session.attacks}
    steps = Adviser(result, model, kinds, CommandWriter(settings, saved)).steps()
    findings = findings_of(result).model_copy(update={"next_steps": steps})
    verdict = audit_verdict(result, findings.sentence)
    words = {"verdict": verdict, "findings": findings, "notes": notes}
    return cast(AnyAudit, result.model_copy(update=words))


def _skips_broken(settings: AuditSettings, model: Model) -> bool:
    """Whether the attacks run as a portfolio. A tagger's F1 needs each attack on every row."""
    if task_of(model).unit != "text":
        return False
    if settings.skip_broken is None:
        return settings.attacks is None and settings.against is None
    return settings.skip_broken


def _cap_setting(settings: AuditSettings) -> dict[str, int]:
    cap = settings.max_total_queries
    return {"max_total_queries": cap} if cap else {}


def _earlier_audit(settings: AuditSettings) -> Earlier | None:
    if settings.against is not None:
        return Earlier.of(settings.against)
    if settings.fail_on_regression:
        raise InputError("--fail-on-regression needs an earlier audit, given with --against.")
    return None


def _spare_rows(whole: Dataset, audited: Dataset) -> list[Example]:
    rows = {example.row for example in audited.examples}
    return [example for example in (*whole.examples, *whole.spare) if example.row not in rows]


def _choose_attacks(
    named: list[str] | None,
    custom_attacks: Sequence[Attack],
    runner: AttackRunner,
    earlier: Earlier | None,
) -> Choice:
    """The attacks that were named, or else the earlier audit's, or else the default ones."""
    if named is not None:
        named = earlier.meaning_of(named) if earlier else named
        check_suited(named, runner.context)
    elif earlier:
        named = [name for name in earlier.settings.attacks if name in ATTACKS]
    choice = choose(named, runner.context)
    choice.names.extend(attack.name for attack in custom_attacks)
    if earlier:
        earlier.check_attacks(choice.names)
    return runnable(choice, named or (), runner.context, runner.prepare)


def _seed(settings: AuditSettings, earlier: Earlier | None) -> int:
    if settings.seed is not None:
        return settings.seed
    return int(earlier.settings.seed) if earlier else 0


def _shared_limits(
    settings: AuditSettings,
    model: Model,
    synonyms: Mapping[str, list[str]] | None,
    earlier: Earlier | None,
) -> SavedSettings:
    """The settings that two audits must share: as given, the earlier audit's, or the defaults."""
    limits: dict[str, object] = {
        "budgets": None if settings.max_edits is None else parse_budgets(settings.max_edits),
        "max_chars": settings.max_chars,
        "max_filler_words": settings.max_filler_words,
        "min_similarity": settings.min_similarity,
        "max_queries": settings.max_queries,
        "language_rules": settings.language_rules,
        "rules": [getattr(rule, "__name__", type(rule).__name__) for rule in settings.rules],
        "rows": settings.rows,
        "rows_per_class": settings.rows_per_class,
        "synonyms": "wordnet" if synonyms is None else f"own table {digest(synonyms)}",
        "from_class": _class_name(settings.from_class, model, "--from-class"),
        "target_class": _class_name(settings.target_class, model, "--target-class"),
    }
    if earlier:
        limits = earlier.limits(limits)
    limits |= {name: value for name, value in _DEFAULT_LIMITS.items() if limits[name] is None}
    limits["max_edits"] = cast(list[int], limits["budgets"])[-1]
    return SavedSettings.model_validate(limits)


def _class_name(given: str | int | None, model: Model, flag: str) -> str | None:
    if given is None:
        return None
    task = task_of(model)
    if task.unit != "text":
        raise InputError(f"{model.name} is a {task.model_noun}, which has no use for {flag}.")
    return model.labels[class_index(str(given), model.labels, flag)]


def _open_surrogate(source: ModelSource, model: Model, device: str) -> Model | None:
    if source is None:
        return None
    with unmetered():
        surrogate = open_model(source, ModelOptions(device=device), model.labels)
    if surrogate.task != model.task:
        raise InputError(
            f"The model is a {task_of(model).model_noun}, but its surrogate is a "
            f"{task_of(surrogate).model_noun}."
        )
    return surrogate


def _gated(result: Audit, plan: AttackPlan, choice: Choice, earlier: Earlier | None) -> Audit:
    """The result with its gate, its comparison, and the attacks that were left out."""
    return result.model_copy(
        update={
            "gate": threshold_gate(result, plan.audited, plan.spare, choice.doubt),
            "comparison": gated_comparison(result, earlier, choice.doubt) if earlier else None,
            "left_out": choice.left_out,
        }
    )


def _notes(result: Audit, model: Model, language: AuditLanguage) -> list[str]:
    notes = [*model.notes, *audit_notes(result, model), *language.notes()]
    if any(row.status == "success" and row.similarity is None for row in result.rows):
        notes.append("Similarity was not measured, since its model could not be downloaded.")
    return notes
