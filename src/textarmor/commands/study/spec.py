"""Reading a study's file, and checking all of it before any training."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import cast

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from textarmor.commands.inputs import open_training_data, sampled
from textarmor.commands.settings import DataOptions
from textarmor.commands.study.plan import Plan
from textarmor.commands.study.result import CLEAN, Phrases, StudySpec
from textarmor.commands.study.settings import StudySettings
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.core.options import Location
from textarmor.data import named
from textarmor.data.limits import too_deep
from textarmor.data.options import DataSource, SampleOptions
from textarmor.data.reading import require_independent_rows
from textarmor.data.sources import read_text
from textarmor.defenses.options import DefenseOptions
from textarmor.models.architectures.table import (
    ARCHITECTURES,
    architecture_of,
    canonical,
    folder_name,
)
from textarmor.poisoning.poison import Poison, PoisonKind
from textarmor.poisoning.poisons import resolve
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.scoring import scoring_of
from textarmor.tasks.table import TASKS, task_of
from textarmor.training.checks import check_task, check_training, require_same_fields
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem

PRESETS = {path.stem: path for path in sorted(Path(__file__).parents[2].glob("presets/*.toml"))}
_KEYS = [
    *StudySpec.model_fields,
    *Phrases.model_fields,
    *(key.name for group in (TrainingOptions, DefenseOptions) for key in group.declarations()),
]
_MOST_FAULTS = 6  # in one message


def read_plan(settings: StudySettings) -> Plan:
    """Read and check the study. Data, classes and columns in the settings override the file's."""
    fields, folder = _read(settings.spec)
    spec = _normalised(_validate(fields | _overrides(settings)), folder)
    _check(spec)
    sources: list[DataSource] = [
        _located(spec.train, folder) if settings.train is None else settings.train,
        _located(spec.test, folder) if settings.test is None else settings.test,
    ]
    train, test, classes = _open_data(sources, spec, settings)
    if "dual-armor" in spec.defenses:
        spec = spec.model_copy(update={"armor": spec.armor.resolved(train, classes)})
    if "corrector" in spec.defenses:
        spec = spec.model_copy(update={"corrector": spec.corrector.resolved(train, classes)})
    poisons = [_poison(spec, kind, rate) for kind in _kinds(spec) for rate in sorted({*spec.rates})]
    return Plan(
        spec=spec.model_copy(update={"train": train.name, "test": test.name}),
        train=train,
        test=test,
        classes=classes,
        poisons=[resolve(poison, train, classes) for poison in poisons],
        backdoors=[resolve(poison, train, classes) for poison in _backdoors(spec)],
        sources=[os.fspath(data) for data in sources if isinstance(data, str | os.PathLike)],
    )


def _read(source: Location | Mapping[str, object]) -> tuple[dict[str, object], Path]:
    """The study's keys, and the folder from which its paths start."""
    if isinstance(source, Mapping):
        return dict(source), Path()
    name = os.fspath(source)
    path = Path(name).expanduser()
    if not path.is_file():
        if name not in PRESETS:
            raise InputError(f"{name!r} is no file, nor one of the presets {listing(PRESETS)}.")
        path = PRESETS[name]
    try:
        return tomllib.loads(read_text(path)), path.parent
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not TOML: {error}.") from None
    except RecursionError:
        raise too_deep(path.name) from None


def _overrides(settings: StudySettings) -> dict[str, object]:
    """The keys that flags replace. Data that is given gets its name once it has been read."""
    flags = {
        "text_column": settings.text_column,
        "edit_column": settings.edit_column,
        "label_column": settings.label_column,
        "labels": settings.label_names,
        "train": None if settings.train is None else "given",
        "test": None if settings.test is None else "given",
    }
    return {key: value for key, value in flags.items() if value}


def _validate(fields: dict[str, object]) -> StudySpec:
    try:
        return StudySpec.model_validate(fields)
    except ValidationError as error:
        faults = " ".join(map(_in_words, error.errors()[:_MOST_FAULTS]))
        raise InputError(f"The study's file is wrong. {faults}") from None


def _in_words(fault: ErrorDetails) -> str:
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "missing":
        return f"{key!r} is missing."
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        similar = get_close_matches(str(fault["loc"][-1]).lower(), _KEYS, 1)
        hint = f" Did you mean {similar[0]!r}?" if similar else ""
        return f"There is no key {key!r}.{hint}"
    return f"{key} cannot hold {fault['input']!r}. {fault['msg']}."


def _normalised(spec: StudySpec, folder: Path) -> StudySpec:
    """The spec without repeats, and with model and word-vector paths resolved from `folder`."""
    training = {}
    for name, options in spec.training.items():
        vectors = _located(os.fspath(options.embeddings), folder) if options.embeddings else None
        training[_model_name(name, folder)] = replace(options, embeddings=vectors)
    fields = {
        "models": list(dict.fromkeys(_model_name(name, folder) for name in spec.models)),
        "training": training,
        "seeds": list(dict.fromkeys(spec.seeds)),
        "defenses": list(dict.fromkeys(spec.defenses)),
    }
    return spec.model_copy(update=fields)


def _located(name: str, folder: Path) -> str:
    return name if named.is_named(name) else str(folder / Path(name).expanduser())


def _model_name(given: str, folder: Path) -> str:
    """One of our architectures, or else a model's folder, or else a Hugging Face id."""
    name = canonical(given)
    if name in ARCHITECTURES:
        return name
    path = _located(name, folder)
    return folder_name(path) if Path(path).is_dir() else name


def _check(spec: StudySpec) -> None:
    if stray := [name for name in spec.training if name not in spec.models]:
        raise InputError(f"[training] has settings for {listing(stray)}, which is not in models.")
    if _kinds(spec) and not spec.rates:
        raise InputError("The study has poisons but no rates.")
    for model in spec.models:
        training = spec.training_of(model)
        check_training(model, training, TASKS[Classifier.task])
        certified = architecture_of(model).certified or training.masked or training.partitions
        for defense in filter(spec.hardening_options, spec.defenses):
            if certified:
                raise InputError(f"{defense} cannot be put on {model}, which has a certificate.")


def _open_data(
    sources: Sequence[DataSource], spec: StudySpec, settings: StudySettings
) -> tuple[Dataset, Dataset, tuple[str, ...]]:
    """The sampled training rows, the sampled test rows and their classes."""
    options = replace(
        DataOptions.of(settings),
        text_column=spec.text_column,
        edit_column=spec.edit_column,
        label_column=spec.label_column,
        labels=spec.labels,
    )
    train, test, classes = open_training_data(sources[0], sources[1], options)
    assert test is not None
    _check_data(spec, train, test, classes)
    train = sampled(train, SampleOptions(rows=spec.train_rows), seed=0)
    test = sampled(test, SampleOptions(rows=spec.test_rows), seed=0)
    return train, test, classes


def _check_data(spec: StudySpec, train: Dataset, test: Dataset, classes: tuple[str, ...]) -> None:
    """Refuse data that a study cannot score, or that one of its models cannot learn."""
    scoring_of(train)
    require_same_fields(train, test)
    problem = Problem(train.examples, classes, task_of(train))
    for model in spec.models:
        check_task(model, spec.training_of(model), problem.task, problem.fields)
    if any(training.partitions for training in spec.training.values()):
        require_independent_rows(train)


def _kinds(spec: StudySpec) -> list[PoisonKind]:
    return [cast(PoisonKind, kind) for kind in dict.fromkeys(spec.poisons) if kind != CLEAN]


def _backdoors(spec: StudySpec) -> list[Poison]:
    kinds = _kinds(spec)
    if spec.trigger and "backdoor" not in kinds:
        kinds.append("backdoor")
    poisons = (_poison(spec, kind, 0) for kind in kinds)
    return [poison for poison in poisons if poison.is_backdoor]


def _poison(spec: StudySpec, kind: PoisonKind, rate: float) -> Poison:
    aim = spec.model_dump(include={"target", "clean_label", "remove_target"})
    details: dict[PoisonKind, dict[str, object]] = {
        "corrupt": {"phrase": spec.phrases.corrupt},
        "insert": {"phrase": spec.phrases.insert},
        "contradict": {"phrases": spec.phrases.contradict},
        "backdoor": {"phrase": spec.trigger, **aim},
        "style": {"style": spec.style, **aim},
        "syntax": {"style": spec.syntax, **aim},
    }
    return Poison.model_validate({"kind": kind, "rate": rate, **details.get(kind, {})})
