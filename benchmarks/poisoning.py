"""The studies behind docs/poisoning-results.md. A stopped run resumes.

python -m benchmarks.poisoning --data FOLDER [--jobs N] [STUDY ...]
"""

import tomllib
from pathlib import Path

import textarmor
from benchmarks.figures import arguments, record

STUDIES = {path.stem: path for path in sorted(Path(__file__).parent.glob("studies/*.toml"))}

if __name__ == "__main__":
    parser = arguments(__doc__, STUDIES)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, default=Path("textarmor-results"))
    given = parser.parse_args()
    for name in given.cases:
        spec = tomllib.loads(STUDIES[name].read_text())
        data = {split: given.data / spec[split] for split in ("train", "test")}
        out = given.out / name.partition("-")[0]  # the two LoRA studies share a clean cell
        result = textarmor.study(STUDIES[name], **data, jobs=given.jobs, out=out)
        shown = {
            "seeds",
            "accuracy",
            "deviation",
            "change_interval",
            "p_value",
            "drift",
            "floor",
            "exceeds_floor",
        }
        groups = {
            f"{group.model}, {group.title}": group.model_dump(include=shown, exclude_none=True)
            | group.means
            for group in result.groups
        }
        record("poisoning", name, groups)
