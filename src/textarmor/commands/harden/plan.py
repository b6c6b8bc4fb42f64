"""What a run of `harden` will do, settled and checked before any training."""

from dataclasses import dataclass, replace

from textarmor.attacks.options import parse_budgets
from textarmor.commands.harden.opening import Inputs, Method, open_harden_inputs
from textarmor.commands.harden.sampling import default_rows, of_class
from textarmor.commands.harden.settings import HardenSettings
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.input import Text, fields_of
from textarmor.data.options import ReadOptions, split_names
from textarmor.data.reading import split_off
from textarmor.defenses.correcting import rows_in_class
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.trainer import CALIBRATION_ROWS
from textarmor.models.architectures.table import architecture_of
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Model
from textarmor.tasks.reading import read_dataset
from textarmor.tasks.table import task_of
from textarmor.training.checks import check_training
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem
lazy from textarmor.attacks.catalogue import attack_names
lazy from textarmor.commands.harden.assessing import check_attacks

_TEST_ROWS = 1000  # the most that are held out
_FEWEST_ROWS = 40


@dataclass(frozen=True)
class Plan:
    """The settings with their defaults filled in, and the rows in their three parts."""

    method: Method
    architecture: str
    trained: Model | None
    """The user's model, if they gave one."""
    labels: tuple[str, ...]
    whole: Dataset
    """The rows of DATA, before any were held out."""
    train: Dataset
    test: Dataset | None
    calibration: list[Text]
    """Clean texts for the guard."""
    defense: DefenseOptions
    attacks: list[str] | None
    """None for the default audit."""
    budgets: list[int]
    audit_rows: int

    @property
    def problem(self) -> Problem:
        """The rows to learn from."""
        return Problem(self.train.examples, self.labels, task_of(self.train))


def make_plan(settings: HardenSettings) -> Plan:
    """Open the inputs, refuse what cannot be done, and hold out the test and calibration rows."""
    inputs = open_harden_inputs(settings)
    train, test, labels = inputs.data
    defense = settings.resolved(train, labels)
    audit_rows = settings.audit_rows
    if audit_rows is None:
        audit_rows = default_rows(train if test is None else test)
    attacks = None if settings.attacks is None else attack_names(split_names(settings.attacks))
    budgets = parse_budgets(settings.max_edits)
    if audit_rows and attacks is not None:
        check_attacks(attacks, inputs.architecture, task_of(test or train), _has_gradients(inputs))
    _check(inputs, settings)

    if test is None and audit_rows:
        train, test = split_off(train, _TEST_ROWS, settings.seed)
    train, calibration = _split_calibration(train, settings)
    plan = Plan(
        method=inputs.method,
        architecture=inputs.architecture,
        trained=inputs.trained,
        labels=labels,
        whole=inputs.data.train,
        train=train,
        test=test,
        calibration=calibration,
        defense=defense,
        attacks=attacks,
        budgets=budgets,
        audit_rows=audit_rows,
    )
    if defense.protected is not None:
        _check_class(plan, defense.protected)
    return plan


def _check_class(plan: Plan, name: str) -> None:
    rows_in_class(plan.problem, name)
    if plan.test and plan.audit_rows and not of_class(plan.test, name).examples:
        raise InputError(f"No test row has the class {name}. Give some with --test.")


def _has_gradients(inputs: Inputs) -> bool:
    if inputs.trained:
        return inputs.trained.white_box() is not None
    return not architecture_of(inputs.architecture).is_tfidf


def _check(inputs: Inputs, settings: HardenSettings) -> None:
    """Refuse what could not be done, or would be ignored."""
    if inputs.trained:
        inputs.trained.require_fields(inputs.data.train.inputs)
    if inputs.method == "train":
        _check_training(inputs, settings)
    elif settings.guard != "corrector":
        raise InputError(
            f"--guard {settings.guard} is for weights that harden trains, and it does not train "
            f"those of {inputs.architecture}. Leave it out."
        )
    elif TrainingOptions.of(settings) != TrainingOptions() or settings.paraphrases:
        raise InputError(
            f"harden does not train the weights of {inputs.architecture}. Leave out the options "
            "of training, such as --epochs."
        )
    if settings.guard not in ("corrector", "none") and settings.threshold:
        raise InputError(f"--guard {settings.guard} takes no --threshold.")
    if len(inputs.data.train.examples) < _FEWEST_ROWS:
        raise InputError(f"harden holds rows out, so it needs {_FEWEST_ROWS} or more.")


def _check_training(inputs: Inputs, settings: HardenSettings) -> None:
    task = task_of(inputs.data.train)
    if not (inputs.trained and inputs.trained.encoder):
        check_training(inputs.architecture, TrainingOptions.of(settings), task)
    elif settings.max_tokens or settings.embeddings:
        raise InputError("A trained model keeps its own --max-tokens and --embeddings.")
    is_network = architecture_of(inputs.architecture).is_network
    can_paraphrase = is_network and hardening_of(task).label_survives_rewriting
    if settings.paraphrases and not (can_paraphrase and settings.alpha):
        raise InputError("--paraphrases is for networks that classify, with an --alpha above 0.")


def _split_calibration(data: Dataset, settings: HardenSettings) -> tuple[Dataset, list[Text]]:
    """The rows that are left to train on, and the clean texts for the guard."""
    if settings.calibration is not None:
        options = replace(ReadOptions.of(settings), label_column=None)
        given = read_dataset(settings.calibration, options, need_label=False)
        _require_same_fields(given, data)
        return data, given.inputs[:CALIBRATION_ROWS]
    if settings.guard == "none":
        return data, []
    train, held_out = split_off(data, CALIBRATION_ROWS, settings.seed)
    return train, held_out.inputs


def _require_same_fields(calibration: Dataset, data: Dataset) -> None:
    if len(fields_of(calibration.inputs[0])) != len(fields_of(data.inputs[0])):
        raise InputError(
            f"Only one of {calibration.name} and {data.name} holds pairs. Give --calibration "
            "the same text columns as DATA."
        )
