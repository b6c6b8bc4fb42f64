"""Every path that runs a network, on CUDA."""

import numpy as np
import pytest
import torch
from toys import noisy_reviews, reviews, tagged_sentences

import textarmor

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no cuda device")

DATA, CUDA = noisy_reviews(600), {"device": "cuda"}
TEXTS = [text for text, _ in DATA[:50]]


@pytest.mark.parametrize(
    "architecture",
    ["mlp", "mlp-reg", "cnn", "lstm", "gru", "bayes-lstm", "votes", "distilbert-lora"],
)
def test_a_model_trained_on_the_gpu_answers_alike_on_the_cpu(architecture, tmp_path):
    result = textarmor.train(architecture, DATA, test=DATA, out=tmp_path, **CUDA)
    here, there = (textarmor.load_model(tmp_path, device=name) for name in ("cpu", "cuda"))
    assert result.accuracy > 0.7
    assert np.allclose(*(m.predict(TEXTS).probabilities for m in (here, there)), atol=5e-3)


def test_every_attack(transformer):
    settings = {"attacks": "all", "paraphraser": "google/flan-t5-small", **CUDA}
    result = textarmor.audit(transformer, reviews()[:6], **settings)
    assert result.attacks["typo"].broken and not any(row.error for row in result.rows)


@pytest.mark.parametrize("method", ["lime", "shap", "integrated-gradients", "grad-cam"])
def test_every_explanation_agrees_with_the_cpus(transformer, method):
    here, there = (
        textarmor.explain(transformer, reviews()[:1], method=method, device=name).rows[0].weights
        for name in ("cpu", "cuda")
    )
    assert there == pytest.approx(here, abs=0.05 * max(map(abs, here.values())) + 1e-6)


@pytest.mark.parametrize("guard", ["heads", "snapshots"])
def test_hardening(guard):
    result = textarmor.harden("gru", DATA, guard=guard, attacks="typo,pgd", audit_rows=8, **CUDA)
    assert result.comparison.versions["guarded"].accuracy > 0.7


def test_a_tagger(transformer):
    rows = tagged_sentences()
    plain = textarmor.train(transformer, rows, epochs=60, learning_rate=5e-3, **CUDA)
    model = textarmor.harden(plain, rows * 2, audit_rows=0, **CUDA)
    assert textarmor.audit(model, rows[:4], attacks="typo", **CUDA).clean.f1 > 0.5


def test_a_scan_a_certificate_and_a_study():
    assert textarmor.scan(DATA, **CUDA).informative
    masked = textarmor.train("mlp", DATA, masked=True, **CUDA)
    assert textarmor.certify(masked, DATA[:20], **CUDA).accuracy > 0.2
    study = textarmor.study({"models": ["cnn"]}, train=DATA, test=DATA, **CUDA)
    assert study.cells[0].accuracy > 0.7
