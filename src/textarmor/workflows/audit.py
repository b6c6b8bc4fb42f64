"""How easily is the model fooled?"""

from typing import Any, Unpack

from textarmor.attacks.catalogue import ATTACKS, attack_names
from textarmor.core.audit import AuditResult, AuditSettings
from textarmor.core.progress import silent
from textarmor.data.labels import class_index
from textarmor.data.synonyms import SynonymSource, read_synonyms
from textarmor.loading import Names, split_names
from textarmor.runtime.device import pick_device
from textarmor.store.files import digest
from textarmor.store.folder import claim
from textarmor.workflows.audit_run import AuditRun
from textarmor.workflows.inputs import CommonOptions, checked, open_inputs, threshold_setting
from textarmor.workflows.outputs import save


def audit(
    model: Any,
    data: Any,
    *,
    attacks: Names | None = None,
    max_edits: int = 3,
    min_similarity: float | None = None,
    max_queries: int | None = None,
    language_rules: bool = True,
    synonyms: SynonymSource | None = None,
    from_class: str | int | None = None,
    target_class: str | int | None = None,
    fail_under: float | None = None,
    **options: Unpack[CommonOptions],
) -> AuditResult:
    """Attack the model on each labelled row, and measure what is left of its accuracy.

    `min_similarity` limits every attack when given; by default 0.85 limits all but the
    character-level ones. `fail_under` sets `result.gate`, and raises nothing.
    """
    names = attack_names(ATTACKS if attacks is None else split_names(attacks))
    table = None if synonyms is None else read_synonyms(synonyms)
    loaded, dataset = open_inputs(model, data, options, need_label=True)

    def class_name(given: str | int | None, flag: str) -> str | None:
        return (
            None if given is None else loaded.labels[class_index(str(given), loaded.labels, flag)]
        )

    settings = checked(
        AuditSettings,
        attacks=names,
        max_edits=max_edits,
        min_similarity=min_similarity,
        max_queries=max_queries,
        language_rules=language_rules,
        synonyms="wordnet" if table is None else f"own table {digest(table)}",
        from_class=class_name(from_class, "--from-class"),
        target_class=class_name(target_class, "--target-class"),
        threshold=threshold_setting(loaded),
        rows=options.get("rows"),
        rows_per_class=options.get("rows_per_class"),
        seed=options.get("seed", 0),
        device=str(pick_device(options.get("device", "auto"))),
        fail_under=fail_under,
    )
    recipes = [ATTACKS[name](table) for name in names]
    identity = settings.model_dump(exclude={"device", "fail_under"})
    key = digest(["audit", identity, loaded.labels, dataset.examples])
    with claim(options.get("out"), key, options.get("overwrite", False)) as output:
        run = AuditRun(loaded, dataset, settings, output, options.get("progress", silent))
        return save(run.result(recipes), output)
