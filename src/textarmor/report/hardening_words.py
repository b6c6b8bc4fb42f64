"""A defence's figures in plain words."""

from textarmor.core.hardening import Duel, HardenResult
from textarmor.report.text import count, percent, points
from textarmor.report.verdict import data_notes

VERSIONS = {
    "standard": "Standard",
    "threshold": "Standard, with a confidence threshold",
    "hardened": "Hardened weights alone",
    "guarded": "Hardened and guarded",
}
_FEW_ROWS = 300


def clearly_better(duel: Duel) -> bool:
    final = "guarded" if "guarded" in duel.versions else "hardened"
    return any(t.interval[1] < 0 for t in duel.tests if (t.before, t.after) == ("standard", final))


def duel_verdict(duel: Duel) -> str:
    before, after = (
        duel.versions["standard"],
        duel.versions.get("guarded") or duel.versions["hardened"],
    )
    sentences = [
        f"On clean rows it scores {percent(after.accuracy)}, against {percent(before.accuracy)}."
    ]
    if after.review_rate is not None:
        sentences.append(f"The guard sends {percent(after.review_rate)} of them to review.")
    if duel.tests:
        low, high = duel.tests[0].interval
        sentences.insert(
            0,
            f"Fresh attacks that know the defence cost the model {percent(after.worst_rdr)} of "
            f"what it gets right, against {percent(before.worst_rdr)} before. Row by row, the "
            f"share broken changes by {points(low)} to {points(high)} points.",
        )
    if ends := after.outcomes:
        sentences.append(f"Under attack, {percent(ends['in_review'])} of all rows end in review.")
    return " ".join(sentences)


def harden_notes(
    result: HardenResult, calibration_rows: int, test_rows: int, maybe_seen: bool
) -> list[str]:
    notes = data_notes(result.data)
    if result.comparison and (attacked := result.settings.audit_rows) < test_rows:
        loose = ", so they are loose. Give more with --audit-rows" * (attacked < _FEW_ROWS)
        notes.append(
            f"The clean figures are on {count(test_rows, 'row')}. Those under attack are on "
            f"{attacked:,} of them{loose}."
        )
    if 0 < calibration_rows < _FEW_ROWS:
        notes.append(
            f"The guard was calibrated on only {count(calibration_rows, 'row')}, so its review "
            "rate is loose. Give more with --calibration."
        )
    if maybe_seen:
        notes.append(
            "If the model was first trained on this data, the held-out rows are not new to it. "
            "Give new ones with --calibration and --test."
        )
    return notes
