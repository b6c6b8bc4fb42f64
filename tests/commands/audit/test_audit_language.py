"""An audit finds its language, and names the attacks that cannot run. Helper models are tiny."""

from dataclasses import replace

import pytest
import torch
import transformers
from toys import CLASSES, keyword, reviews

import textarmor
from textarmor import InputError
from textarmor.attacks.choice import NOT_DOWNLOADED
from textarmor.core.caching import run_scope
from textarmor.runtime import hub
from textarmor.text.languages.table import LANGUAGES

RUSSIAN = LANGUAGES["ru"]
ROWS = [
    ("это был хороший фильм про жизнь", "positive"),
    ("это был плохой фильм про жизнь", "negative"),
]
ENGLISH_ROW = ("we thought that the whole story was rather dull and far too long", "negative")


def praise(texts):
    return ["positive" if "хороший фильм" in text else "negative" for text in texts]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """Russian, with a random network of a few common words as both of its helper models."""
    words = [*list(RUSSIAN.frequency_ranks())[:40], "хороший", "плохой", "фильм", "good", "bad"]
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
    vocabulary = {token: i for i, token in enumerate(tokens)}
    torch.manual_seed(0)
    config = transformers.DistilBertConfig(
        vocab_size=len(tokens), dim=16, hidden_dim=16, n_layers=1, n_heads=1
    )
    folder = str(tmp_path_factory.mktemp("multilingual"))
    transformers.DistilBertForMaskedLM(config).save_pretrained(folder)
    transformers.DistilBertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    return replace(RUSSIAN, masked_model=folder, similarity_model=folder)


@pytest.fixture
def audit(stand_in, monkeypatch):
    monkeypatch.setitem(LANGUAGES, "ru", stand_in)
    return lambda rows=ROWS, **settings: textarmor.audit(praise, rows, labels=CLASSES, **settings)


@pytest.fixture
def no_downloads(monkeypatch):
    def missing(auto_class, name, **options):
        raise InputError(f"Cannot load the model {name!r}.")

    monkeypatch.setattr(hub, "load_network", missing)
    monkeypatch.setattr(hub, "offline", lambda: True)
    with run_scope({}):
        yield


def test_the_language_is_found_said_and_saved(audit):
    result = audit(fail_under=0)
    assert result.settings.language == "ru" and result.passed
    assert any("read as Russian" in note for note in result.notes)
    assert list(result.attacks) == [
        "typo",
        "homoglyph",
        "evasion",
        "disguise",
        "characters",
        "padding",
        "filler",
        "insertion",
    ]
    assert all("Russian" in result.left_out[name] for name in ("synonym", "universal"))
    assert result.attacks["typo"].statuses == {"success": 1, "failed": 1}
    assert not any(row.error for row in result.rows)


def test_swaps_run_by_default_only_in_a_language_that_trusts_them(audit, stand_in, monkeypatch):
    assert "read well in Russian" in audit().left_out["contextual"]
    assert "contextual" in audit(attacks="all").attacks
    monkeypatch.setitem(LANGUAGES, "ru", replace(stand_in, trusts_swaps=True))
    assert "contextual" in audit().attacks


@pytest.mark.parametrize("attacks", ["synonym", "synonym,typo"])
def test_a_named_attack_that_cannot_work_passes_no_gate(audit, attacks):
    result = audit(attacks=attacks, fail_under=0)
    assert list(result.left_out) == ["synonym"]
    assert not result.passed and "synonym did not run" in result.gate.doubt
    assert not audit(attacks=attacks, against=result, fail_on_regression=True).passed


def test_a_users_synonyms_work_in_any_language(audit):
    result = audit(attacks="synonym", synonyms={"хороший": ["отличный"]}, min_similarity=0)
    assert result.rows[0].adversarial == "это был отличный фильм про жизнь"


def test_swaps_come_from_the_languages_masked_model_and_skip_foreign_rows(audit):
    settings = {"attacks": "contextual", "language_rules": False, "min_similarity": 0}
    broken, held, foreign = audit([*ROWS, ENGLISH_ROW], **settings).rows
    assert broken.status == "success" and broken.meaning_kept is None
    assert {edit.new for edit in broken.edits} <= {*RUSSIAN.frequency_ranks()}
    assert held.status in ("success", "failed")  # the network is random
    assert (foreign.status, foreign.reason) == ("not_applicable", "the text is not Russian")


def test_an_earlier_audits_language_is_kept(audit):
    first = audit(ROWS[1:], attacks="typo", language="UK")
    assert audit(ROWS[1:], against=first).settings.language == "uk"
    with pytest.raises(InputError, match="uk, not with ru"):
        audit(ROWS[1:], against=first, language="ru")


def test_without_downloads_the_character_attacks_run_and_no_gate_passes(no_downloads, tmp_path):
    result = textarmor.audit(keyword, reviews()[:4], labels=CLASSES, fail_under=0, out=tmp_path)
    offline = ["typo", "homoglyph", "disguise", "characters", "padding", "filler"]
    assert list(result.attacks) == offline
    assert result.worst_case.broken == 2
    assert result.left_out["synonym"] == result.left_out["contextual"] == NOT_DOWNLOADED
    assert not result.passed and NOT_DOWNLOADED in result.gate.doubt
    assert any("Similarity was not measured" in note for note in result.notes)


def test_attacks_that_need_no_download_pass_a_gate_without_one(no_downloads):
    assert textarmor.audit(
        keyword, reviews()[:4], labels=CLASSES, attacks="typo", fail_under=0
    ).passed


def test_a_model_that_fails_to_load_with_a_network_is_an_error(no_downloads, monkeypatch):
    monkeypatch.setattr(hub, "offline", lambda: False)
    with pytest.raises(InputError, match="Cannot load"):
        textarmor.audit(keyword, reviews()[:4], labels=CLASSES)
