"""`filler` adds only what leaves the true label, and `padding` is an attack of its own."""

import json
import re

import pytest
from toys import CLASSES, linear, read_result, read_rows

import textarmor

SPAM = "claim your cash prize. reply to win today"
CHAT = ["see you at lunch with mum", "mum says lunch is at noon", "are you free for lunch then"]
RARE = [(SPAM, "positive"), *((text, "negative") for text in CHAT)]
EVEN = [*RARE, ("a prize for you", "positive"), ("the prize is here", "positive")]
LIKES_LUNCH = linear({"prize": 5, "lunch": -3}, -1)


def attacked(model, data, **settings):
    return textarmor.audit(model, data, labels=CLASSES, attacks="filler", **settings).rows


def added(row):
    assert all(edit.start == edit.end for edit in row.edits)
    return " ".join(edit.new for edit in row.edits).split()


@pytest.mark.parametrize("labels_only", [False, True])
def test_a_rare_class_is_hidden_among_the_others_and_they_get_only_small_talk(labels_only):
    def labels(texts):
        return [CLASSES[index] for index in LIKES_LUNCH(texts).argmax(axis=1)]

    spam, *chat = attacked(labels if labels_only else LIKES_LUNCH, RARE)
    assert SPAM in spam.adversarial and not spam.within_budget and spam.meaning_kept is None
    assert added(spam).count("lunch") == 2  # 5 - 1 - 2 * 3 is the first sum below 0
    assert {row.status for row in chat} == {"failed"}  # "prize" would break each of them


def test_even_classes_lend_nothing_to_each_other_unless_one_is_named():
    assert {row.status for row in attacked(LIKES_LUNCH, EVEN)} == {"failed"}
    named = attacked(LIKES_LUNCH, EVEN, from_class="positive")
    assert [row.status for row in named] == ["success"] * 3


def test_small_talk_breaks_a_model_that_minds_it():
    spam = attacked(linear({"prize": 5, "calendar": -3, "drawer": -3}, -1), EVEN)[0]
    assert {"calendar,", "drawer,"} <= set(added(spam)) and len(spam.edits) == 2


@pytest.mark.parametrize(("most", "status"), [(9, "failed"), (10, "success")])
def test_filler_uses_its_whole_limit_and_no_more(most, status):
    model = linear({"prize": 10.5, "lunch": -1}, -1)
    spam = attacked(model, RARE, max_filler_words=most)[0]
    assert spam.status == status
    assert added(spam) == (["lunch"] * 10 if status == "success" else [])


def test_words_are_woven_in_where_filler_at_the_ends_does_nothing():
    def model(texts):
        return ["positive" if re.search("cash prize", text) else "negative" for text in texts]

    spam = attacked(model, RARE)[0]
    (edit,) = spam.edits
    assert edit.start == SPAM.index("prize")


def test_a_users_rule_holds_for_filler():
    def no_lunch(_word, options):
        return [option for option in options if "lunch" not in option]

    assert attacked(LIKES_LUNCH, RARE, rules=[no_lunch])[0].status == "failed"


def test_multi_label_filler_comes_from_rows_with_no_label():
    def model(texts):
        return [[row[1], 0.1] for row in LIKES_LUNCH(texts)]

    data = [(SPAM, ["spam"]), *((text, []) for text in CHAT)]
    rows = textarmor.audit(model, data, labels=["spam", "abuse"], attacks="filler").rows
    assert rows[0].status == "success" and "lunch" in added(rows[0])


@pytest.mark.parametrize("named", [None, "evasion"])
def test_evasion_of_an_audit_from_version_0_3_includes_padding(named, tmp_path):
    def reads_the_start(texts):
        return ["positive" if "555" in text[:300] else "negative" for text in texts]

    data = [("call 555 now", "positive"), ("see you soon", "negative")]
    textarmor.audit(reads_the_start, data, attacks="padding", out=tmp_path)
    result = read_result(tmp_path)
    del result["settings"]["max_chars"], result["settings"]["max_filler_words"]
    rows = "".join(f"{json.dumps(row)}\n" for row in read_rows(tmp_path))
    for name, text in (("result.json", json.dumps(result)), ("rows.jsonl", rows)):
        (tmp_path / name).write_text(text.replace('"padding"', '"evasion"'))

    again = textarmor.audit(reads_the_start, data, attacks=named, against=tmp_path)
    assert list(again.attacks) == ["evasion", "padding"]
    changes = again.comparison.attacks
    assert (changes["evasion"].before, changes["evasion"].after) == (1, 1)
    assert (changes["padding"].before, changes["padding"].after) == (0.5, 0.5)


def test_under_a_cap_padding_does_not_keep_a_gate_within_the_budget_from_passing():
    def reads_the_start(texts):
        return ["positive" if "555" in text[:300] else "negative" for text in texts]

    data = [("please call our office on 555 now", "positive"), ("see you soon", "negative")]
    gate = {"fail_under": 1, "gate_within_budget": True, "max_total_queries": 100_000}
    result = textarmor.audit(reads_the_start, data, attacks="typo,padding", **gate)
    assert result.worst_case.broken == 1 and result.passed
