"""Inferring which files we wrote in a folder, from its `result.json` and its model's manifest.

This stands in for the list that `ownership.py` keeps. A folder has no such list if version 0.3
wrote it, or if it was copied without its hidden files.
"""

from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from textarmor.jobs import layout

_CLEANED_ENDINGS = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx")
_BEFORE_CI_FILES = ("0.1.", "0.2.", "0.3.")  # the versions that wrote no junit.xml


class _Data(BaseModel):
    name: str = ""


class _Result(BaseModel):
    format: int
    command: str
    versions: dict[str, str] = {}
    data: _Data = _Data()


class _Manifest(BaseModel):
    format: int
    architecture: str
    vocabulary: list[str] | None = None
    guarded: bool = False
    partitions: int | None = None


def implied_files(folder: Path) -> list[str]:
    """The names of the files that are written along with the folder's result and manifest."""
    return [*_result_files(folder), *_model_files(folder)]


def read_json[Content](path: Path, kind: TypeAdapter[Content]) -> Content | None:
    """The file's content as a `kind`. None if the file is missing or is not of that kind."""
    try:
        return kind.validate_json(path.read_bytes()) if path.is_file() else None
    except OSError, ValidationError:
        return None


def _result_files(folder: Path) -> list[str]:
    result = read_json(folder / layout.FIGURES, TypeAdapter(_Result))
    if result is None:
        return []
    by_command = {
        "scan": (_cleaned_name(result.data.name), layout.REMOVED),
        "harden": (layout.GUARD_FIELDS, layout.GUARD_ARRAYS),
        "study": (layout.CELLS,),
        "demo": layout.DEMO_DATA,
    }
    version = result.versions.get("textarmor", "")
    has_ci_files = result.command in ("audit", "scan") and not version.startswith(_BEFORE_CI_FILES)
    common = layout.GATED_FILES if has_ci_files else layout.RESULT_FILES
    return [*common, *by_command.get(result.command, ())]


def _cleaned_name(data_name: str) -> str:
    ending = Path(data_name).suffix.lower().replace(".txt", ".tsv")
    return f"cleaned{ending}" if ending in _CLEANED_ENDINGS else "cleaned.csv"


def _model_files(folder: Path) -> list[str]:
    manifest = read_json(folder / layout.MANIFEST, TypeAdapter(_Manifest))
    if manifest is None:
        return []
    names = [layout.MANIFEST, layout.WEIGHTS]
    if manifest.guarded:
        names += [layout.GUARD_FIELDS, layout.GUARD_ARRAYS]
    if manifest.vocabulary is not None:  # such a model has no Hugging Face files
        return names
    if manifest.partitions:
        return [*names, *_partition_files(folder)]
    return [*names, *layout.TRANSFORMER_FILES]


def _partition_files(folder: Path) -> list[str]:
    names = []
    for part in (folder / layout.PARTS).glob("*"):
        is_linked = part.resolve() != folder.resolve() / layout.PARTS / part.name
        if part.name.isdecimal() and not is_linked:
            names += [f"{layout.PARTS}/{part.name}/{name}" for name in _model_files(part)]
    return names
