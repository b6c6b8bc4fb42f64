"""Reading a study's file, and checking all of it before any training."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from textarmor.commands.study.result import CLEAN, Phrases, StudySpec
from textarmor.commands.study.settings import StudySettings
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.data import named
from textarmor.data.labels import match_labels, training_classes
from textarmor.data.limits import too_deep
from textarmor.data.options import ReadOptions
from textarmor.data.reading import require_independent_rows, sample
from textarmor.data.sources import read_text
from textarmor.defenses.options import DefenseOptions
from textarmor.poisoning.poisons import Poison, resolve
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.reading import read_dataset, require_classes
from textarmor.tasks.table import TASKS, task_of
from textarmor.training.options import TrainingOptions
from textarmor.training.recipes import ARCHITECTURES, canonical, check_training

PRESETS = {path.stem: path for path in sorted(Path(__file__).parents[2].glob("presets/*.toml"))}
_KEYS = [
    *StudySpec.model_fields,
    *Phrases.model_fields,
    *(key.name for group in (TrainingOptions, DefenseOptions) for key in group.declarations()),
]


@dataclass(frozen=True)
class Plan:
    """A study that can be run."""

    spec: StudySpec
    train: Dataset
    test: Dataset
    classes: tuple[str, ...]
    poisons: list[Poison]
    backdoor: Poison | None
    sources: list[str]
    """Where its data was read, unless that was in memory."""

    @property
    def files(self) -> list[str]:
        """The models' folders and the word vectors that its cells read."""
        folders = [m for m in self.spec.models if m not in ARCHITECTURES and Path(m).is_dir()]
        return folders + [
            str(own.embeddings) for own in self.spec.training.values() if own.embeddings
        ]


def read_plan(settings: StudySettings) -> Plan:
    """The data, its classes and its columns, where given, take the place of the file's."""
    fields, folder = _read(settings.spec)
    overrides = {
        "text_column": settings.text_column,
        "label_column": settings.label_column,
        "labels": settings.label_names,
    }
    fields |= {key: value for key, value in overrides.items() if value}
    given = {"train": settings.train, "test": settings.test}
    spec = _validate(fields | {name: "given" for name in given if given[name] is not None})

    def located(name: str) -> str:
        return name if named.is_named(name) else str(folder / Path(name).expanduser())

    def architecture(name: str) -> str:
        own = canonical(name)
        return located(own) if own not in ARCHITECTURES and Path(located(own)).is_dir() else own

    models = list(dict.fromkeys(map(architecture, spec.models)))
    training = {
        architecture(name): replace(t, embeddings=t.embeddings and located(os.fspath(t.embeddings)))
        for name, t in spec.training.items()
    }
    if stray := [name for name in training if name not in models]:
        raise InputError(f"[training] has settings for {listing(stray)}, which is not in models.")
    kinds = [kind for kind in dict.fromkeys(spec.poisons) if kind != CLEAN]
    if kinds and not spec.rates:
        raise InputError("The study has poisons but no rates.")
    for model in models:
        check_training(model, own := training.get(model, TrainingOptions()), TASKS[Classifier.task])
        if "dual-armor" in spec.defenses and (model == "votes" or own.masked or own.partitions):
            raise InputError(f"dual-armor cannot be put on {model}, which has a certificate.")

    sources = [
        located(getattr(spec, name)) if data is None else data for name, data in given.items()
    ]
    reading = replace(
        ReadOptions.of(settings), text_column=spec.text_column, label_column=spec.label_column
    )
    train_data, test_data = (read_dataset(data, reading) for data in sources)
    train_data, classes = training_classes(require_classes(train_data, "a study"), spec.labels)
    if any(own.partitions for own in training.values()):
        require_independent_rows(train_data)
    train_data = sample(train_data, spec.train_rows, None, 0)
    test_data = sample(
        match_labels(require_classes(test_data, "a study"), classes, named=bool(spec.labels)),
        spec.test_rows,
        None,
        0,
    )

    def poison(kind: Any, rate: float) -> Poison:
        details: dict[str, Any] = {
            "corrupt": {"phrase": spec.phrases.corrupt},
            "insert": {"phrase": spec.phrases.insert},
            "contradict": {"phrases": spec.phrases.contradict},
            "backdoor": {
                "phrase": spec.trigger,
                "target": spec.target,
                "clean_label": spec.clean_label,
            },
        }
        return resolve(Poison(kind=kind, rate=rate, **details.get(kind, {})), train_data, classes)

    resolved = {
        "train": train_data.name,
        "test": test_data.name,
        "models": models,
        "training": training,
        "armor": spec.armor.resolved(task_of(train_data).typo_weight, classes),
        "seeds": list(dict.fromkeys(spec.seeds)),
        "defenses": list(dict.fromkeys(spec.defenses)),
    }
    return Plan(
        spec.model_copy(update=resolved),
        train_data,
        test_data,
        classes,
        [poison(kind, rate) for kind in kinds for rate in sorted(set(spec.rates))],
        poison("backdoor", 0) if spec.trigger else None,
        [os.fspath(data) for data in sources if isinstance(data, str | os.PathLike)],
    )


def _read(source: Any) -> tuple[dict[str, Any], Path]:
    if isinstance(source, Mapping):
        return dict(source), Path()
    path = Path(source).expanduser()
    if not path.is_file() and not (path := PRESETS.get(os.fspath(source), path)).is_file():
        raise InputError(
            f"{os.fspath(source)!r} is no file, nor one of the presets {listing(PRESETS)}."
        )
    try:
        return tomllib.loads(read_text(path)), path.parent
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not TOML: {error}.") from None
    except RecursionError:
        raise too_deep(path.name) from None


def _validate(fields: dict[str, Any]) -> StudySpec:
    try:
        return StudySpec.model_validate(fields)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(part for part in fault["loc"] if isinstance(part, str))
            if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
                close = get_close_matches(str(fault["loc"][-1]).lower(), _KEYS, 1)
                faults.append(
                    f"There is no key {key!r}." + "".join(f" Did you mean {c!r}?" for c in close)
                )
            elif fault["type"] == "missing":
                faults.append(f"{key!r} is missing.")
            else:
                faults.append(f"{key} cannot hold {fault['input']!r}. {fault['msg']}.")
        raise InputError(f"The study's file is wrong. {' '.join(faults[:6])}") from None
