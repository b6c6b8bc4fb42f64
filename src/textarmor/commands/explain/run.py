"""Which words decide, and how has that drifted?"""

from collections.abc import Sequence
from dataclasses import replace

from textarmor.commands.budgeting import plan_queries, save_count, start_count
from textarmor.commands.explain.figures import explain_result
from textarmor.commands.explain.result import ExplainResult
from textarmor.commands.explain.settings import ExplainSettings
from textarmor.commands.explain.weighing import explain_texts
from textarmor.commands.inputs import open_inputs, sampled
from textarmor.commands.loading import adapt, configure
from textarmor.commands.resuming import check_fingerprint
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset, Skipped
from textarmor.core.errors import InputError, listing
from textarmor.explanations.bag import Bag, why_unexplainable
from textarmor.explanations.options import INTEGRATION_STEPS
from textarmor.jobs.folder import Output
from textarmor.models.options import ModelOptions
from textarmor.tasks.explaining import Decision, Explainable, decision_of, require_explainable
from textarmor.tasks.table import task_of


@command(ExplainSettings)
def explain(settings: ExplainSettings, run: Run) -> ExplainResult:
    """Weigh each text's words. `against` is a clean baseline model, or a list of them.

    Returns:
        Each text's word weights and, with two or more baselines, whether the drift from them
        exceeds that among them.

    Example:
        >>> import textarmor
        >>> def model(texts):
        ...     return [[0.1, 0.9] if "prize" in text else [0.9, 0.1] for text in texts]
        >>> result = textarmor.explain(model, ["claim your prize"], labels=["ham", "spam"])
        >>> weights = result.rows[0].weights
        >>> max(weights, key=weights.get)
        'prize'
    """
    start_count(settings, run)
    opened, whole = open_inputs(settings.model, settings.data, settings, need_label=False)
    model = require_explainable(opened)
    sample = sampled(whole, settings, settings.seed)
    baselines = _open_baselines(settings, model, sample)
    data = _explainable(sample)
    plan_queries(model, (1 + len(baselines)) * _most_queries(data, settings))
    names = [baseline.name for baseline in baselines]
    saved = run.saved_settings(against=names, threshold=model.named_threshold)
    output = run.claim(saved, model.labels, data.examples, inputs=[settings.data])
    save_count(output)

    models = [model, *baselines]
    decided = _decisions(models, data, output)
    # All models are explained towards the same labels: the first baseline's, if there is one.
    towards = [decision.towards for decision in (decided[1] if baselines else decided[0])]
    explanations = explain_texts(models, data.inputs, towards, settings, output, run.progress)
    return explain_result(model, data, decided[0], explanations, saved)


def _open_baselines(
    settings: ExplainSettings, model: Explainable, data: Dataset
) -> list[Explainable]:
    if settings.against is None:
        return []
    sources = settings.against if isinstance(settings.against, list | tuple) else [settings.against]
    options = replace(ModelOptions.of(settings), labels=model.labels if settings.labels else None)
    baselines = [require_explainable(adapt(each, options, model.labels, data)) for each in sources]
    for baseline in baselines:
        configure(baseline, options)
        if baseline.task != model.task:
            raise InputError(
                f"The model is a {task_of(model).model_noun}, but the baseline {baseline.name} is "
                f"a {task_of(baseline).model_noun}."
            )
        if len(baseline.labels) != len(model.labels):
            raise InputError(
                f"The baseline {baseline.name} has the classes {listing(baseline.labels)}, "
                f"but the model has {listing(model.labels)}."
            )
    return baselines


def _most_queries(data: Dataset, settings: ExplainSettings) -> int:
    """For one model: each text, and its distinct masked copies or its gradients."""
    if settings.method not in ("lime", "shap"):
        return len(data.examples) * (1 + INTEGRATION_STEPS)
    return sum(1 + min(settings.samples, 2 ** len(Bag(text).words)) for text in data.inputs)


def _explainable(data: Dataset) -> Dataset:
    """The data, with the rows skipped that cannot be explained."""
    reasons = {e.row: why_unexplainable(e.input.edited()) for e in data.examples}
    examples = tuple(example for example in data.examples if not reasons[example.row])
    if not examples:
        raise InputError(f"No text can be explained: {listing(set(reasons.values()))}.")
    skipped = [Skipped(row, reason) for row, reason in reasons.items() if reason]
    return replace(data, examples=examples, skipped=(*data.skipped, *skipped))


def _decisions(
    models: Sequence[Explainable], data: Dataset, output: Output
) -> list[list[Decision]]:
    """Each model's decision on each text. A folder that other models have used is refused."""
    by_model = [model.answer(data.inputs) for model in models]
    check_fingerprint(output, [answer.reply for answers in by_model for answer in answers])
    return [
        [decision_of(model, answer) for answer in answers]
        for model, answers in zip(models, by_model, strict=True)
    ]
