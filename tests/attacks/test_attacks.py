"""The contract that every attack keeps, and the engine's own promises."""

import re
from itertools import combinations, pairwise, product

import numpy as np
import pytest
import torch
from networks import keyword_network
from toys import CLASSES, TESTS, Counting, keyword, linear, reviews

import textarmor
from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.chance import Chance
from textarmor.attacks.engine import Engine
from textarmor.attacks.limits import BatchedRule, Limits
from textarmor.attacks.searches.universal import Triggers
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.core.edits import Edit, apply
from textarmor.core.input import Context
from textarmor.tasks import constancy
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.text.paraphraser import Paraphraser
from textarmor.text.similarity import Similarity, load_similarity
from textarmor.text.words import find_words

CPU = torch.device("cpu")
AWKWARD = [
    "ok",
    "?!... ---",
    ">>>> dull film <<<<",
    "café's naïve <br /> 10/10 🙂 wonderful",
    "it fell to -40 from 0",
    "ছবিটা খুব ভালো 👨\u200d👩\u200d👧",
    "[MASK] a wonderful [SEP] film <mask>",
    "x" * 500,
]


def audit(model, data, **settings):
    return textarmor.audit(model, data, labels=CLASSES, **settings)


def searched_texts(counted, row):
    """What the model was asked, but for the clean text and the check that it ever varies."""
    return [text for text in counted.seen if text not in (row.text, *constancy._UNRELATED_TEXTS)]


@pytest.fixture
def scripted_paraphraser(monkeypatch):
    """Stands in for the large model: it swaps one word, copies, or says the opposite."""

    def write(self, prompts):
        texts = [prompt.partition(": ")[2] for prompt in prompts]
        forms = ("marvellous", "wonderful", "dreadful", "not wonderful")
        return [text.replace("wonderful", form) for text in texts for form in forms]

    monkeypatch.setattr(Paraphraser, "_generate", write)


ADDS = {"insertion": "saying", "contradiction": "true", "universal": "television"}
RESPELLING = ("typo", "homoglyph", "evasion", "characters", "disguise")
APART = ("entity-swap", "injection", "filler", "padding")  # each has tests of its own


@pytest.mark.usefixtures("scripted_paraphraser")
@pytest.mark.parametrize("kind", ["function", "labels", "network"])
@pytest.mark.parametrize("attack", [name for name in ATTACKS if name not in APART])
def test_contract(attack, kind):
    """An attack that adds words must find the model's keyword, and any other must remove it."""
    word = ADDS.get(attack, "wonderful")
    toy = linear({word: 6}, -3)
    source = {
        "function": toy,
        "labels": lambda texts: [CLASSES[i] for i in toy(texts).argmax(axis=1)],
        "network": keyword_network(word),
    }[kind]
    fresh = textarmor.load_model(source, labels=CLASSES)
    awkward = zip(AWKWARD, (CLASSES[i] for i in fresh.predict(AWKWARD).decisions), strict=True)
    data = [*reviews(good=[word])[20:], *awkward]
    settings = {"attacks": attack, "max_edits": 2, "min_similarity": 0.6, "max_queries": 80}
    settings["judge"] = kind == "function"  # it reads only the texts, so one kind of model will do
    if attack in ("fgsm", "pgd") and kind != "network":
        settings["surrogate"] = keyword_network(word)
    if attack == "contradiction":
        settings["attacks"] = "synonym,contradiction"
    if attack == "paraphrase":
        settings["paraphraser"] = "google/flan-t5-small"
    rows = [row for row in audit(source, data, **settings).rows if row.attack == attack]

    assert kind != "labels" or rows == audit(source, data, **settings).rows[-len(data) :]
    assert [row.row for row in rows] == list(range(len(data)))
    assert all(row.error is None and row.queries <= 80 for row in rows)
    weak = "negative" if attack in ADDS else "positive"
    tried = {row.status for row in rows[:4] if row.label == weak and row.status != "not_applicable"}
    assert tried == {"success"}
    for row in (row for row in rows if row.status == "success"):
        words = find_words(row.text)
        bounds = {0, len(row.text), *(w.start for w in words), *(w.end for w in words)}
        assert all({edit.start, edit.end} <= bounds for edit in row.edits if row.within_budget)
        assert all(a.end <= b.start for a, b in pairwise(row.edits))
        assert 1 <= len(row.edits) <= 2
        rebuilt = row.text
        for edit in reversed(row.edits):
            rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
        assert rebuilt == row.adversarial
        before, after = load_similarity(CPU).embed([row.text, rebuilt])
        assert 0.6 <= row.similarity == pytest.approx(before @ after, abs=1e-4)
        assert CLASSES[fresh.predict([rebuilt]).decisions[0]] == row.prediction != row.label
        judged = settings["judge"] and attack not in RESPELLING
        assert (row.meaning_kept is not None) == judged
        assert "dreadful" not in rebuilt and " not " not in rebuilt.replace(row.text, "")


def test_a_transformer_falls_to_the_default_audit(transformer, tmp_path, open_report):
    result = audit(transformer, reviews()[:2], max_queries=40, max_edits="2,1", out=tmp_path)
    assert set(result.left_out) == {"paraphrase", "contradiction"}
    assert not [row.error for row in result.rows if row.error]
    assert all(result.attacks[name].per_class["positive"].rdr == 1 for name in ("typo", "evasion"))
    assert 0 <= result.attacks["typo"].focus_stability <= 1
    assert result.attacks["pgd"].continuous_success_rate is not None
    page = open_report(tmp_path)
    assert page.locator("#focus mark").count() and page.locator("#budgets tr").count() == 3


def test_padding_pushes_a_text_past_the_length_limit_and_is_outside_the_budget():
    def reads_the_start(texts):
        return linear({"prize": 3, "winner": 3, "cash": 3}, -1)([text[:300] for text in texts])

    result = audit(
        reads_the_start, [("prize winner cash", "positive")], attacks="padding,typo", max_edits=1
    )
    row, _ = result.rows
    assert row.adversarial.endswith("prize winner cash") and not row.within_budget
    assert (result.worst_case.broken, result.worst_case_within_budget.broken) == (1, 0)


def test_evasion_adds_words_that_are_typical_of_the_other_class():
    model = linear({"television": -9}, bias=2)
    data = [("buy now", "positive"), ("the television is on", "negative")]
    row = audit(model, data, attacks="evasion").rows[0]
    assert row.adversarial == "buy now television" and row.within_budget


def test_a_contradiction_is_counted_apart():
    result = audit(
        linear({"terrible": -9}, 2), reviews()[:1], attacks="contradiction", min_similarity=0
    )
    assert result.attacks["contradiction"].broken == 1 and result.worst_case.broken == 0


def test_a_trigger_is_scored_only_on_rows_that_it_was_not_searched_on():
    counted = Counting(linear({"television": 6}, -3))
    data = reviews(good=["television"])
    result = audit(counted, data, attacks="universal", from_class="negative", min_similarity=0)
    trigger = result.attacks["universal"].triggers["negative"]
    assert (trigger.phrase, trigger.rows, trigger.success_rate) == ("television", 8, 1)
    for row in (row for row in result.rows if row.trigger):
        assert {text for text in counted.seen if text.endswith(row.text)} == {
            row.text,
            row.adversarial,
        }


def test_continuous_success_never_enters_robust_accuracy():
    data = [("the zzxq", "positive")]
    result = audit(
        keyword_network("zzxq"), [*data, ("the film", "negative")], attacks="pgd", epsilon=9
    )
    assert result.rows[0].continuous_success and result.worst_case.broken == 0


def test_a_sweep_gives_each_budget_its_own_figures():
    model = linear({"fine": 2, "great": 2, "superb": 2}, bias=-1)
    data = [("fine", "positive"), ("fine great", "positive"), ("fine great superb", "positive")]
    result = audit(model, data, attacks="typo", max_edits=[1, 2, 3])
    assert [budget.attacks["typo"].broken for budget in result.budgets.values()] == [1, 2, 3]
    assert result.mean_rdr == pytest.approx(2 / 3)


def test_a_surrogate_is_searched_and_the_model_only_scores():
    def reversed_classes(texts):
        return keyword(texts)[:, ::-1]

    surrogate = textarmor.load_model(reversed_classes, labels=CLASSES[::-1])
    counted = Counting(keyword)
    result = audit(counted, reviews()[:1], attacks="typo", surrogate=surrogate)
    (row,) = result.rows
    assert row.status == "success" and counted.seen == [row.text] * 5 + [row.adversarial] * 5
    immune = audit(
        linear({"acting": 6}, -3), reviews()[:1], attacks="typo", surrogate=keyword, max_edits=1
    )
    assert immune.rows[0].status == "failed"
    with pytest.raises(textarmor.InputError, match="surrogate has the classes"):
        audit(keyword, reviews(), surrogate=textarmor.load_model(keyword, labels="ham,spam"))


def test_labels_alone_are_enough_to_find_three_words_among_forty():
    toy = linear({"fine": 2, "great": 2, "superb": 2}, bias=-1)
    text = "fine " + "plain words " * 10 + "great " + "other stuff " * 9 + "superb"
    data = [(text, "positive"), ("plain", "negative")]
    result = textarmor.audit(lambda t: [CLASSES[i] for i in toy(t).argmax(1)], data, attacks="typo")
    assert [edit.old for edit in result.rows[0].edits] == ["fine", "great", "superb"]
    assert result.labels_only and "weaker" in " ".join(result.notes)


def test_a_gradient_attack_on_a_black_box_is_refused_with_the_fix():
    with pytest.raises(textarmor.InputError, match="`surrogate`"):
        audit(keyword, reviews(), attacks="pgd")


def test_the_manuals_own_attack_and_rule():
    manual = (TESTS.parent / "docs/attacks.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.S)
    scope = {"model": textarmor.load_model(linear({"fine": 6, "acme": 6}, -3), labels=CLASSES)}
    scope["data"] = [("a fine film", "positive"), ("an Acme film", "positive")]
    exec(example, scope)
    rows = [row.adversarial for row in scope["result"].rows if row.attack == "stretch"]
    assert rows == ["a fineee film", None]


def test_the_search_finds_what_brute_force_finds():
    rng = np.random.default_rng(0)
    table = {f"w{c}w": [f"{c}{d}{c}" for d in "abc"] for c in "abcdefghijklmnop"}
    model = linear(
        {w: rng.normal(w in table) for w in sorted({*table, *np.ravel([*table.values()])})}
    )
    texts = [" ".join(rng.choice(list(table), 9, replace=False)) for _ in range(40)]

    def breakable(text):
        edits = [[Edit(w.start, w.end, new) for new in table[w.text]] for w in find_words(text)]
        candidates = [c for chosen in combinations(edits, 3) for c in product(*chosen)]
        return model([text, *(apply(text, c) for c in candidates)])[:, 1].min() < 0.5

    data = [(text, "positive") for text in texts]
    result = audit(model, data, attacks="synonym", synonyms=table, min_similarity=0)
    expected = [bool(breakable(text)) for text in texts]
    assert 5 < sum(expected) < 35
    assert [row.status != "failed" for row in result.rows] == expected


@pytest.mark.parametrize("most", [1, 5, 100])
@pytest.mark.parametrize("kind", ["function", "transformer"])
def test_the_query_limit_is_never_exceeded(most, kind, transformer):
    counted = Counting(keyword)
    model = counted if kind == "function" else transformer
    (row,) = audit(model, reviews()[1:2], attacks="typo", max_queries=most).rows
    assert (row.status, row.queries) == ("out_of_queries", most)
    assert len(searched_texts(counted, row)) <= most + 1  # and one confirmation


def test_no_text_is_searched_twice():
    counted = Counting(keyword)
    (row,) = audit(counted, reviews()[1:2], attacks="typo").rows
    assert row.status == "failed"
    searched = searched_texts(counted, row)
    assert len(searched) == row.queries == len(set(searched))


def test_a_success_in_draft_precision_alone_does_not_count():
    class Flattering(Classifier):
        name, labels = "flattering", tuple(CLASSES)

        def _predict(self, texts, draft):
            return Predictions.of(keyword(texts) if draft else linear({}, 1)(texts))

    assert audit(Flattering(), reviews()[:1], attacks="typo").rows[0].status == "failed"


def test_the_search_goes_on_to_a_confident_error_but_reports_the_smallest():
    model = linear({"fine": 3, "great": 3, "superb": 3}, bias=-6.5)
    (row,) = audit(model, [("fine great and superb", "positive")], attacks="typo").rows
    assert len(row.edits) == 1 and row.confidence < 0.7
    assert row.strongest.confidence > 0.9


@pytest.mark.parametrize(
    ("text", "word"), [("cancle my order", "cancle"), ("you are an idi0t", "idi0t")]
)
def test_short_texts_are_within_the_default_limits_of_character_attacks(text, word):
    result = audit(linear({word: 6}, -3), [(text, "positive")], attacks="typo,homoglyph")
    assert [row.status for row in result.rows] == ["success", "success"]


def test_a_given_similarity_limits_character_attacks_too():
    model, data = linear({"cancel": 6}, -3), [("cancel my order", "positive")]
    figures = audit(model, data, attacks="typo", min_similarity=0.999).attacks["typo"]
    assert figures.broken == 0 and figures.refused_by_similarity == 1


def test_a_long_text_is_attacked_only_where_the_model_reads(transformer):
    text = "the film was long " * 750
    result = audit(transformer, [(text, "negative")], attacks="typo")
    (row,) = result.rows
    assert row.status == "failed" and row.queries < 250
    assert row.strongest.text.endswith(text[300:])


def test_the_one_word_that_matters_is_found_among_3000():
    text = "the film was long " * 500 + "wonderful " + "the film was long " * 250
    (row,) = audit(keyword, [(text, "positive")], attacks="typo").rows
    assert [edit.old for edit in row.edits] == ["wonderful"] and row.queries < 100


def test_one_direction():
    def three(texts):  # "buy" means spam; without it "cheap" means advert; otherwise ham
        return np.array(
            [
                [0.1, 0.1, 0.8]
                if "buy" in t
                else [0.2, 0.7, 0.1]
                if "cheap" in t
                else [0.8, 0.1, 0.1]
                for t in texts
            ]
        )

    data = [("buy cheap pills", "spam"), ("see you soon", "ham"), ("cheap flights", "advert")]
    settings = {"labels": "ham,advert,spam", "attacks": "typo", "from_class": "SPAM"}
    (row,) = textarmor.audit(three, data, target_class="ham", **settings).rows
    assert (row.row, row.prediction, len(row.edits)) == (0, "ham", 2)
    (row,) = textarmor.audit(three, data, target_class="ham", max_edits=1, **settings).rows
    assert row.status == "failed"


def test_the_users_threshold_decides_success():
    model, data = (
        linear({"prize": 1, "winner": 1}, bias=0.5),
        [("prize for the winner", "positive")],
    )
    assert audit(model, data, attacks="typo").rows[0].status == "failed"
    (row,) = audit(model, data, attacks="typo", threshold="positive=0.9").rows
    assert (row.status, row.prediction, len(row.edits)) == ("success", "negative", 1)


def test_an_error_stays_with_its_row_and_fails_the_gate():
    def fragile(texts):
        if any("mine" in text and text != "a mine field" for text in texts):
            raise RuntimeError("boom")
        return keyword(texts)

    result = audit(
        fragile, [("a mine field", "negative"), *reviews()[:2]], attacks="typo", fail_under=0
    )
    assert [row.status for row in result.rows] == ["error", "success", "failed"]
    assert "boom" in result.rows[0].error
    assert result.worst_case.per_class["negative"].robust_accuracy_lower_bound == 0.5


def test_a_surrogate_is_searched_up_to_the_models_threshold():
    toy, data = linear({"fine": 2, "great": 3}, bias=-1), [("a fine and great film", "positive")]
    settings = {"attacks": "typo", "max_edits": 1, "threshold": "positive=0.8"}
    (row,) = audit(toy, data, surrogate=toy, **settings).rows  # 0.73 without "great"
    assert row.status == "success" and row.edits[0].old == "great"


def test_a_batched_rule_is_asked_once_about_the_words_of_all_rows():
    calls = []

    def many(offers):
        calls.append(len(offers))
        return [() if word.text == "wonderful" else options for word, options in offers]

    data = [(f"a wonderful {thing}", "positive") for thing in ("film", "play")]
    result = audit(keyword, data, attacks="typo", rules=[BatchedRule(many)])
    assert len(calls) == 1 and {row.status for row in result.rows} == {"failed"}


def test_a_success_is_confirmed_in_the_similarity_models_own_precision(monkeypatch):
    monkeypatch.setattr(Similarity, "sketch", lambda _, texts: np.ones((len(texts), 1)))
    monkeypatch.setattr(Similarity, "sketches_exactly", False)
    result = audit(keyword, [("wonderful", "positive")], attacks="typo", min_similarity=0.999)
    assert result.rows[0].status == "failed"


@pytest.mark.parametrize("labels_only", [False, True])
@pytest.mark.parametrize(("budget", "broken"), [(1, 0), (2, 1)])
def test_joining_two_words_spends_two_of_the_budget(budget, broken, labels_only):
    def needs_one(texts):
        holds = [int("ok" in text.split()) for text in texts]
        return holds if labels_only else np.eye(2)[holds] * 0.8 + 0.1

    result = audit(needs_one, [("ok ok", "positive")], attacks="evasion", max_edits=f"1,{budget}")
    assert result.rows[0].error is None and result.worst_case.broken == broken
    assert result.budgets[1].worst_case.broken == 0
    assert result.worst_case.accuracy_by_edits == [1, 1, 0][: budget + 1]


class PairReader(Classifier):
    """It is positive while the second text ends in "wonderful" and does not start with "so"."""

    name, labels = "pairs", CLASSES

    def __init__(self):
        self.premises = set()

    def _predict(self, texts, draft):
        raise AssertionError("a text came without its context")

    def _predict_pairs(self, texts, draft):
        self.premises.update(premise for premise, _ in texts)
        positive = np.array([t.endswith("wonderful") and t[:3] != "so " for _, t in texts])
        return Predictions.of(np.where(positive[:, None], [0.1, 0.9], [0.9, 0.1]))


def test_every_query_carries_the_context_unchanged():
    model = PairReader()
    victim = Victim(model)
    example = Example(0, "a wonderful", "positive", Context(before=("a premise",)))
    similarity = load_similarity(CPU)
    triggers = Triggers(victim, similarity, [example], [example._replace(row=1)], lambda *_: ["so"])
    attacks = {
        "a wonderful!": textarmor.Attack("shout", lambda word: [word.text + "!"]),
        "so a wonderful": textarmor.Attack("universal", search=triggers, kind="additions"),
    }
    cases = [(example, *model.answer([example.input.edited()]))]
    engine = Engine(victim, CPU, similarity=similarity)
    for expected, attack in attacks.items():
        ((row, *_),) = engine.run(attack, Limits(), cases, Chance())
        assert (row.error, row.adversarial) == (None, expected)
    assert model.premises == {"a premise"}
