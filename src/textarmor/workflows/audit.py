"""How easily is the model fooled?"""

from collections.abc import Sequence
from typing import Any, Unpack

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.recipe import Rule
from textarmor.attacks.victim import Victim
from textarmor.core.audit import Audit, AuditResult, AuditSettings
from textarmor.core.entities import EntityAuditResult
from textarmor.core.errors import InputError, exit_as_error
from textarmor.core.model import Model
from textarmor.core.progress import silent
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.core.tagger import Tagger
from textarmor.data.labels import class_index
from textarmor.data.synonyms import SynonymSource, read_synonyms
from textarmor.language.paraphraser import MODEL as PARAPHRASER
from textarmor.loading import load_model, split_names
from textarmor.metrics.comparison import compare
from textarmor.report.audit_words import audit_notes, audit_verdict
from textarmor.runtime.collection import seldom_collecting
from textarmor.runtime.device import pick_device
from textarmor.store.files import digest
from textarmor.store.folder import Location
from textarmor.workflows.auditing.arsenal import Orders
from textarmor.workflows.auditing.choice import Attacks, choose, parse_attacks
from textarmor.workflows.auditing.classifier import audit_classifier
from textarmor.workflows.auditing.earlier import Earlier
from textarmor.workflows.auditing.run import AuditRun
from textarmor.workflows.auditing.tagger import audit_tagger
from textarmor.workflows.cluster.workers import connected
from textarmor.workflows.inputs import (
    CommonOptions,
    checked,
    open_inputs,
    sampled,
    threshold_setting,
)
from textarmor.workflows.outputs import save
from textarmor.workflows.resuming import resumable

_DEFAULTS = {"budgets": [3], "language_rules": True}
_GATES = {"fail_under", "fail_on_regression"}


@seldom_collecting()
@exit_as_error()
def audit(
    model: Any,
    data: Any,
    *,
    attacks: Attacks | None = None,
    max_edits: int | str | Sequence[int] | None = None,
    min_similarity: float | None = None,
    max_queries: int | None = None,
    language_rules: bool | None = None,
    judge: bool = True,
    rules: Sequence[Rule] = (),
    synonyms: SynonymSource | None = None,
    paraphraser: str = PARAPHRASER,
    epsilon: float = 0.1,
    surrogate: Any = None,
    from_class: str | int | None = None,
    target_class: str | int | None = None,
    against: Audit | Location | None = None,
    fail_under: float | None = None,
    fail_on_regression: bool = False,
    cluster: Any = None,
    **options: Unpack[CommonOptions],
) -> AuditResult | EntityAuditResult:
    """Attack the model on each labelled row, and measure what is left of its accuracy or its F1.

    By default there are 3 edits and the language rules, and a similarity of 0.85 limits all but
    the character-level attacks. With `against`, the rows, attacks and limits are that audit's.
    The gates set `result.passed`, and raise nothing. A Dask `cluster` shares out the rows.
    """
    named, own = parse_attacks(attacks)
    earlier = None if against is None else Earlier.of(against)
    if fail_on_regression and not earlier:
        raise InputError("--fail-on-regression needs an earlier audit, given with --against.")
    table = None if synonyms is None else read_synonyms(synonyms)
    loaded, whole = open_inputs(model, data, options, need_label=True)
    dataset = earlier.same_rows(whole) if earlier else sampled(whole, options)
    device = pick_device(options.get("device", "auto"))
    lender = None if surrogate is None else _surrogate(surrogate, loaded, str(device))
    victim = Victim(loaded, lender)
    if earlier and attacks is None:
        named = [name for name in earlier.settings.attacks if name in ATTACKS]
    names, left_out = choose(named, victim, strict=attacks is not None)

    limits: dict[str, Any] = {
        "budgets": None if max_edits is None else parse_budgets(max_edits),
        "min_similarity": min_similarity,
        "max_queries": max_queries,
        "language_rules": language_rules,
        "rules": [getattr(rule, "__name__", type(rule).__name__) for rule in rules],
        "rows": options.get("rows"),
        "rows_per_class": options.get("rows_per_class"),
        "synonyms": "wordnet" if table is None else f"own table {digest(table)}",
        "from_class": _class_name(from_class, loaded, "--from-class"),
        "target_class": _class_name(target_class, loaded, "--target-class"),
    }
    if earlier:
        earlier.check_attacks([*names, *(attack.name for attack in own)])
        limits = earlier.limits(limits)
    limits |= {name: value for name, value in _DEFAULTS.items() if limits[name] is None}
    settings = checked(
        AuditSettings,
        **limits,
        attacks=[*names, *(attack.name for attack in own)],
        max_edits=limits["budgets"][-1],
        paraphraser=paraphraser if "paraphrase" in names else None,
        epsilon=epsilon,
        judge=judge,
        surrogate=victim.searched.name if victim.transfers else None,
        against=earlier and earlier.name,
        threshold=threshold_setting(loaded),
        seed=options.get("seed", earlier.settings.seed if earlier else 0),
        device=str(device),
        fail_under=fail_under,
        fail_on_regression=fail_on_regression,
    )

    audited = {example.row for example in dataset.examples}
    spare = [example for example in whole.examples if example.row not in audited]
    replays = earlier.successes if earlier else {}
    orders = Orders(
        loaded, lender, settings, own, tuple(rules), table, dataset.examples, spare, replays
    )
    identity = settings.model_dump(exclude={"device", *_GATES})
    job = [
        "audit",
        identity,
        loaded.labels,
        whole.examples,
        [r.candidate for r in replays.values()],
    ]
    progress = options.get("progress", silent)
    with (
        connected(cluster, progress) as workers,
        resumable(options.get("out"), job, options.get("overwrite", False), [data]) as output,
    ):
        if workers:
            workers.choose_device(options.get("device", "auto"))
        run = AuditRun(orders, dataset, workers, output, progress)
        common = {
            "model": ModelInfo.of(loaded),
            "data": DataInfo.of(dataset),
            "settings": settings,
            "left_out": left_out,
        }
        result: AuditResult | EntityAuditResult = (
            audit_tagger(run, loaded, common)
            if isinstance(loaded, Tagger)
            else audit_classifier(run, loaded, common)
        )
        if earlier:
            counted = [row for row in result.rows if result.attacks[row.attack].counted]
            constant = isinstance(result, AuditResult) and result.constant_model
            comparison = compare(earlier.rows, counted, earlier.model, constant)
            result = result.model_copy(update={"comparison": comparison})
        notes = [*loaded.notes, *audit_notes(result, loaded.architecture == "votes")]
        words = {"verdict": audit_verdict(result), "notes": notes}
        return save(result.model_copy(update=words), output)


def parse_budgets(given: int | str | Sequence[int]) -> list[int]:
    parts = split_names(given if isinstance(given, str | Sequence) else [given])
    if not parts or not all(part.isdecimal() and int(part) >= 1 for part in parts):
        raise InputError(f"--max-edits cannot be {given}. Give 1 or more, or a sweep like 1,3,5.")
    return sorted(set(map(int, parts)))


def _class_name(given: str | int | None, model: Model | Tagger, flag: str) -> str | None:
    if given is not None and isinstance(model, Tagger):
        raise InputError(f"{model.name} is a tagger, which has no use for {flag}.")
    return None if given is None else model.labels[class_index(str(given), model.labels, flag)]


def _surrogate(source: Any, model: Model | Tagger, device: str) -> Model | Tagger:
    surrogate = load_model(source, model.labels, device=device)
    if isinstance(surrogate, Tagger) != isinstance(model, Tagger):
        raise InputError("Of the model and its surrogate, only one is a tagger.")
    if isinstance(surrogate, Tagger) and isinstance(model, Tagger):
        surrogate.tokenised = model.tokenised
    return surrogate
