"""What an audit's report leads with: a sentence, examples, and the weak points."""

from collections.abc import Sequence

from textarmor.commands.audit.examples import best_examples
from textarmor.commands.audit.weaknesses import (
    confused_pairs,
    standout_class,
    weak_classes,
    weak_words,
)
from textarmor.pages.formats import count
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit
from textarmor.tasks.findings import Findings, LengthLimit
from textarmor.tasks.outcomes import RowOutcome, row_outcomes
from textarmor.tasks.scopes import within_budget, without_padding


def findings_of(result: Audit) -> Findings:
    """The findings that the rows give. The next steps need more, and are left empty."""
    rows = without_padding(result.counted_rows)
    successes = realistic_successes(result)
    return Findings(
        sentence=result.why_unmeasured() or _sentence(result, rows),
        examples=best_examples(successes, standout_class(_right(rows))),
        classes=weak_classes(result.standings(rows)) if _broken(_right(rows)) else [],
        words=weak_words(successes, _right(within_budget(rows))),
        confused_pairs=confused_pairs(successes) if len(result.model.labels) > 2 else [],
        length_limit=_length_limit(result.counted_rows),
    )


def realistic_successes(result: Audit) -> list[Attempt]:
    """The successes that count, but for padding and those whose meaning the judge rejects."""
    return [row for row in result.counted_rows if row.is_realistic_success]


def _right(rows: Sequence[Attempt]) -> list[RowOutcome]:
    """The outcomes of the texts that there was something to break in."""
    return [each for each in row_outcomes(rows) if each.correct and each.first.attackable]


def _sentence(result: Audit, rows: Sequence[Attempt]) -> str:
    """How often the word budget is enough to fool the model, and what other attacks add."""
    outcomes = _right(rows)
    budgeted = _right(within_budget(rows))
    if not any(outcome.tested for outcome in outcomes):
        return "No realistic edit was tried, so this audit says nothing about such edits."
    broken = _broken(outcomes)
    if not broken:
        return _nothing_broken(result, outcomes)
    successes = [row for row in rows if row.status == "success" and not row.within_budget]
    other_means = _means(successes)
    texts = _texts(result, outcomes)
    within = _broken(budgeted)
    words = count(result.settings.max_edits, "word")
    if not within:
        sentence = f"{other_means.capitalize()} fools the model on {broken:,} of {texts}"
    else:
        sentence = f"Changing at most {words} fools the model on {within:,} of {texts}"
    if 0 < within < broken:
        sentence += f", and {other_means} on {broken - within:,} more"
        return _with_standout(sentence, "; together they break", outcomes)
    return _with_standout(sentence, ", including", outcomes)


def _texts(result: Audit, outcomes: Sequence[RowOutcome]) -> str:
    return f"the {count(len(outcomes), 'text')} {result.right_clause}"


def _nothing_broken(result: Audit, outcomes: Sequence[RowOutcome]) -> str:
    sentence = f"No realistic edit that was tried fooled the model on {_texts(result, outcomes)}"
    if unresolved := sum(outcome.unresolved for outcome in outcomes):
        return f"{sentence}, but on {unresolved:,} of them the attacks reached no conclusion."
    return f"{sentence}."


def _broken(outcomes: Sequence[RowOutcome]) -> int:
    return sum(outcome.broken for outcome in outcomes)


def _means(successes: Sequence[Attempt]) -> str:
    """What these successes without a word budget do to a text."""
    rewords = {any(edit.old for edit in row.edits) for row in successes}
    if len(rewords) > 1:
        return "adding text or rewording"
    return "rewording" if True in rewords else "adding text"


def _with_standout(sentence: str, link: str, outcomes: Sequence[RowOutcome]) -> str:
    """The sentence, ended with the class that falls far more easily than the rest, if one does."""
    name = standout_class(outcomes)
    if name is None:
        return f"{sentence}."
    of_class = [outcome for outcome in outcomes if name in outcome.first.classes]
    return f"{sentence}{link} {_broken(of_class):,} of the {len(of_class):,} labelled “{name}”."


def _length_limit(rows: Sequence[Attempt]) -> LengthLimit | None:
    successes = [row for row in rows if row.status == "success"]
    padded = [row for row in successes if row.is_padding]
    if not padded:
        return None
    broken = {row.row for row in padded}
    skipped = sum(row.is_padding and row.status == "skipped" for row in rows)
    return LengthLimit(
        texts=len(_right(rows)) - skipped,
        broken=len(broken),
        broken_alone=len(broken - {row.row for row in successes if not row.is_padding}),
        shortest=min(len(row.adversarial or "") for row in padded),
    )


def length_limit_sentence(limit: LengthLimit) -> str:
    """What padding did."""
    alone = (
        f", {limit.broken_alone:,} of which no other attack breaks" if limit.broken_alone else ""
    )
    return (
        "Padding is a long run of meaningless words, which pushes the text past what the model "
        f"reads, or drowns it. It fools the model on {limit.broken:,} of "
        f"the {count(limit.texts, 'text')} tried{alone}. The shortest such input has "
        f"{count(limit.shortest, 'character')}."
    )
