"""A model that is harder to fool, with its guard."""

import os
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from textarmor.armor.building import CALIBRATION_ROWS, Armourer
from textarmor.armor.saved import write_hardened
from textarmor.attacks.catalogue import attack_names
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.hardening import Defence, GuardKind, HardenResult, HardenSettings
from textarmor.core.progress import silent
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.core.training import ClassWeights
from textarmor.data.labels import class_index
from textarmor.data.reading import DataOptions, read_dataset, split_off
from textarmor.loading import Names, load_model, split_names
from textarmor.models.huggingface import CLASSIFIER, TAGGER
from textarmor.models.network import NetworkModel
from textarmor.models.saved import MODEL_FILES, read_manifest, save_model
from textarmor.models.tfidf import TFIDF_MODELS, TfidfModel
from textarmor.models.vocabulary import forget
from textarmor.proofs.fitting import fit_any
from textarmor.report.hardening_words import duel_verdict, harden_notes
from textarmor.runtime import hub
from textarmor.runtime.collection import seldom_collecting
from textarmor.store.folder import Location, claim
from textarmor.store.layout import RESULT_FILES
from textarmor.training.problem import Problem
from textarmor.training.recipes import ARCHITECTURES, canonical, check_training, recipe_for
from textarmor.workflows.assessing import Assessor, check_attacks, default_rows
from textarmor.workflows.audit import parse_budgets
from textarmor.workflows.inputs import checked, only, open_inputs, refuse_unknown, sampled
from textarmor.workflows.outputs import save
from textarmor.workflows.train import TrainOptions, training_data

_TEST_ROWS = 1000
_FEWEST_ROWS = 40
_TAGGER_BETA = 0.7  # more costs a tagger much of its clean F1
_AUDITS = "audits"


@seldom_collecting()
def harden(
    model: Any,
    data: Any,
    *,
    test: Any = None,
    calibration: Any = None,
    alpha: float = 1.0,
    beta: float | None = None,
    gamma: float = 0.1,
    consistency: float = 0.5,
    paraphrases: int = 0,
    word_meanings: bool = True,
    adversarial_stopping: bool = True,
    guard: GuardKind = "heads",
    false_alarms: float = 0.05,
    fallback: str | int | None = None,
    attacks: Names | None = None,
    max_edits: int | str | Sequence[int] = 3,
    audit_rows: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    patience: int | None = None,
    class_weights: ClassWeights = "auto",
    embeddings: Location | None = None,
    **options: Unpack[TrainOptions],
) -> HardenResult:
    """Train an architecture, or a trained model further, with DUAL-ARMOR, and guard it.

    It ends with an audit of each version: the default audit, unless `attacks` names others. The
    `audit_rows` are shared evenly among the classes, by default 50 to each, and 0 leaves the audit
    out. Without `test` and `calibration`, a tenth of the data is held out for each.
    """
    refuse_unknown(TrainOptions, options)
    architecture, standard = _architecture(model), None
    if architecture == "votes":
        raise InputError("votes is trained on its worst case already. Use train, then certify.")
    if architecture:
        dataset, held_out, classes = training_data(data, test, options)
    else:
        standard, dataset, held_out = _trained(model, data, test, options)
        architecture, classes = _architecture_of(standard), standard.labels
    if audit_rows is None:
        audit_rows = default_rows(dataset)
    usual_beta = _TAGGER_BETA if dataset.tagged else Defence().beta
    settings = checked(
        HardenSettings,
        architecture=architecture,
        alpha=alpha,
        beta=usual_beta if beta is None else beta,
        gamma=gamma,
        consistency=consistency,
        paraphrases=paraphrases,
        word_meanings=word_meanings,
        adversarial_stopping=adversarial_stopping,
        guard=guard,
        false_alarms=false_alarms,
        fallback=None
        if fallback is None
        else classes[class_index(str(fallback), classes, "--fallback")],
        attacks=[] if attacks is None else attack_names(split_names(attacks)),
        budgets=parse_budgets(max_edits),
        audit_rows=audit_rows,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        max_tokens=max_tokens,
        patience=patience,
        class_weights=class_weights,
        embeddings=embeddings and os.fspath(embeddings),
        seed=options.get("seed", 0),
    )
    if audit_rows and attacks is not None:
        check_attacks(settings.attacks, architecture, tagged=dataset.tagged)
    if not standard or isinstance(standard, TfidfModel):
        check_training(architecture, settings, dataset.tagged)
    elif max_tokens or embeddings:
        raise InputError("A trained model keeps its own --max-tokens and --embeddings.")
    if paraphrases and (dataset.tagged or architecture in TFIDF_MODELS or not alpha):
        raise InputError("--paraphrases is for networks that classify, with an --alpha above 0.")
    if len(dataset.examples) < _FEWEST_ROWS:
        raise InputError(f"harden holds rows out, so it needs {_FEWEST_ROWS} or more.")
    seed, out = settings.seed, options.get("out")
    if (
        out
        and isinstance(model, str | os.PathLike)
        and Path(out).resolve() == Path(model).resolve()
    ):
        raise InputError(
            f"{out} is the model to harden, which is never changed. Choose another --out."
        )
    if held_out is None and audit_rows:
        dataset, held_out = split_off(dataset, _TEST_ROWS, seed)
    clean: Sequence[str] = []
    if calibration is not None:
        reading = only(DataOptions, options) | {"label_column": None}
        clean = read_dataset(calibration, need_label=False, **reading).texts[:CALIBRATION_ROWS]
    elif guard != "none":
        dataset, aside = split_off(dataset, CALIBRATION_ROWS, seed)
        clean = aside.texts

    progress, device = options.get("progress", silent), options.get("device", "auto")
    known = standard and [standard.name, standard.labels]
    job = [
        "harden",
        settings.model_dump(),
        known,
        dataset.examples,
        clean,
        held_out and held_out.examples,
    ]
    with claim(
        out, job, options.get("overwrite", False), (*RESULT_FILES, *MODEL_FILES, _AUDITS)
    ) as output:
        problem, plain_seconds = Problem(dataset.examples, classes), None
        start = time.perf_counter()
        try:
            armourer = Armourer(problem, settings, settings, seed)
            fitted = armourer.train(
                architecture, device, progress, getattr(standard, "encoder", None)
            )
            hardened, seconds = armourer.guard(fitted.model, clean), time.perf_counter() - start
            save_model(output, partial(write_hardened, hardened, architecture), _AUDITS)
            if audit_rows and not standard:
                forget()
                start = time.perf_counter()
                standard = fit_any(architecture, problem, settings, seed, device, progress).model
                plain_seconds = time.perf_counter() - start
        finally:
            forget()
        duel = None
        resolved = dict(fitted.training)
        if held_out and audit_rows:
            limits = {"max_edits": settings.budgets, "seed": seed, "device": device}
            folder = output.path and output.path / _AUDITS
            assessor = Assessor(
                held_out,
                audit_rows,
                settings.attacks or None,
                limits,
                folder,
                progress,
                balanced=True,
            )
            twin = None
            if isinstance(standard, NetworkModel) and hardened.guarded:
                twin = armourer.guard(standard, clean, own=False)
            ratio = plain_seconds and seconds / plain_seconds
            duel = assessor.duel(architecture, standard, hardened, twin, ratio)
            duel = duel.model_copy(update={"maybe_seen": known is not None and test is None})
            resolved["attacks"] = settings.attacks or list(duel.defended.attacks)
        result = HardenResult(
            verdict=duel_verdict(duel)
            if duel
            else "The model is hardened, and has not been audited.",
            model=ModelInfo.of(hardened),
            data=DataInfo.of(dataset),
            settings=settings.model_copy(update=resolved),
            seconds=seconds,
            comparison=duel,
            rows=fitted.losses,
            trained=hardened,
            standard=standard,
        )
        tested = len(held_out.examples) if held_out else 0
        notes = harden_notes(result, len(clean), tested, calibration is None and known is not None)
        return save(result.model_copy(update={"notes": notes}), output)


def _architecture(source: Any) -> str | None:
    """Its name, if the source is an architecture and not a trained model."""
    if not isinstance(source, str | os.PathLike):
        return None
    if (name := canonical(os.fspath(source))) in ARCHITECTURES:
        return name
    if ":" in Path(name).name or "://" in name or read_manifest(Path(name).expanduser()):
        return None
    recipe_for(name)  # its message suggests the nearest name
    heads = hub.load_config(name).architectures or [""]
    return None if heads[0].endswith((CLASSIFIER, TAGGER)) else name


def _trained(
    source: Any, data: Any, test: Any, options: TrainOptions
) -> tuple[Any, Dataset, Dataset | None]:
    inputs: Any = options
    opened, whole = open_inputs(source, data, inputs, need_label=True)
    bare = load_model(getattr(opened, "bare", opened), labels=opened.labels)
    if not (hasattr(bare, "encoder") or isinstance(bare, TfidfModel)):
        raise InputError(
            f"{bare.name} has no weights that we can train. Harden an architecture, such as logreg."
        )
    held_out = None if test is None else open_inputs(bare, test, inputs, need_label=True)[1]
    return bare, sampled(whole, options), held_out


def _architecture_of(model: Any) -> str:
    named = (name for name, kind in TFIDF_MODELS.items() if isinstance(model, kind))
    return next(named, None) or str(model.architecture or model.name)
