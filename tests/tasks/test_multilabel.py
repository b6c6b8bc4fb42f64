"""Multi-label data and models, through `predict` and `audit`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from scipy.special import expit
from sklearn import metrics
from toys import read_data, read_result, read_rows

import textarmor
from textarmor.attacks.victim import Victim
from textarmor.attacks.white_box import GradientRequest
from textarmor.core.dataset import Example
from textarmor.core.verdicts import ACCEPT, REVIEW
from textarmor.pages.page import render
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pretrained import Subwords
from textarmor.tasks.model import NO_LABEL
from textarmor.tasks.multilabel.metrics import label_scores
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel
from textarmor.tasks.table import TASKS

TASK = TASKS["multi-label"]
LABELS = ("insult", "threat", "spam")
KEYWORDS = ("idiot", "hurt", "prize")
ROWS = [
    ("you idiot", ["insult"]),  # falls to one typo
    ("idiot, they will hurt you", ["insult", "threat"]),  # needs two
    ("hurt hurt hurt idiot", ["insult", "threat"]),  # keeps "threat"
    ("buy this now", ["spam"]),  # missed from the start
    ("see you at lunch", []),  # has nothing to hide
    ("she won the prize", []),  # a false alarm
]


class Keywords(MultiLabelModel):
    """A label's logit is -2, and 4 more for each time that its keyword occurs."""

    name = "keywords"
    labels = LABELS

    def __init__(self, keywords=KEYWORDS, labels_only=False):
        self._keywords = keywords
        self._labels_only = labels_only

    def _predict(self, texts, draft):
        words = [text.replace(",", " ").split() for text in texts]
        counts = np.array([[row.count(word) for word in self._keywords] for row in words])
        return LabelPredictions.of(counts > 0 if self._labels_only else expit(4 * counts - 2))


def audit(model, rows=ROWS, **options):
    return textarmor.audit(model, rows, **{"attacks": "typo", "max_edits": 2} | options)


SETS = [("a b", ("insult", "spam")), ("c", ()), ("d", ("threat",))]
FRAME = pd.DataFrame({"text": ["a b", "c", "d"], "labels": [list(labels) for _, labels in SETS]})
FILES = {
    "lists.jsonl": FRAME.to_json(orient="records", lines=True),
    "printed.csv": FRAME.to_csv(index=False),
    "numpy.csv": FRAME.assign(labels=FRAME.labels.map(np.array)).to_csv(index=False),
    "indices.csv": 'text,labels\na b,"[2, 0]"\nc,[]\nd,[1]\n',
    "vectors.csv": "text,labels\na b,[1. 0. 1.]\nc,[0. 0. 0.]\nd,[0. 1. 0.]\n",
    "mixed.csv": 'text,labels\na b,"[""Spam "", ""INSULT"", ""spam""]"\nc,[]\nd,threat\n',
}


@pytest.mark.parametrize("name", FILES)
def test_lists_as_people_save_them(name, tmp_path):
    (tmp_path / name).write_text(FILES[name])
    result = textarmor.predict(Keywords(), tmp_path / name)
    assert [(row.text, tuple(row.label)) for row in result.rows] == SETS


def test_columns_of_0_and_1(tmp_path):
    path = tmp_path / "columns.csv"
    path.write_text("id,text,Spam,insult\n1,idiot,1,1.0\n2,hurt,0,0\n3,c,-1,-1\n4,prize,1,0\n")
    result = textarmor.predict(Keywords(), path, label_column="spam, insult")
    assert [row.label for row in result.rows] == [["insult", "spam"], [], None, ["spam"]]
    # The data says nothing of "threat", so giving it is no mistake.
    assert list(result.clean.per_class) == ["insult", "spam"]
    assert result.accuracy == 2 / 3
    alone = textarmor.predict(Keywords(), path, label_column="spam,")
    assert (alone.clean.precision, alone.clean.recall) == (1, 0.5)
    for column, message in (("id,spam", "Row 1 .* 'id'"), ("spam", "one column of 0 and 1")):
        with pytest.raises(textarmor.InputError, match=message):
            textarmor.predict(Keywords(), path, label_column=column)


def test_the_data_decides_in_training_and_the_model_otherwise():
    one_hot = {"text": ["a", "b"], "x": [1, 0], "y": [0, 1]}
    assert read_data(pd.DataFrame(one_hot), label_column="x,y").labels == ["x", "y"]
    data, test, labels = TASK.training_data(read_data(ROWS), read_data([("a", "spam")]), ())
    assert (data.task, labels) == ("multi-label", ("insult", "spam", "threat"))
    assert test.examples[0].label == ("spam",)

    single = textarmor.predict(Keywords(), [("you idiot", "Insult"), ("a prize", "threat")])
    assert [row.label for row in single.rows] == [["insult"], ["threat"]]

    def classifier(texts):
        return ["spam" for _ in texts]

    some_missing = [ROWS[0], ROWS[3], ROWS[4]]
    assert textarmor.predict(classifier, some_missing, labels="insult,spam").accuracy == 0.5
    with pytest.raises(textarmor.InputError, match="holds lists of labels"):
        textarmor.audit(classifier, ROWS, labels=LABELS)


def test_a_row_is_sampled_with_its_rarest_label():
    assert TASK.strata(read_data(ROWS)) == ["insult", "threat", "threat", "spam", None, None]
    sampled = textarmor.predict(Keywords(), ROWS, rows_per_class=1)
    assert sorted(row.label for row in sampled.rows) == [[], *([ROWS[i][1] for i in (0, 1, 3)])]


def test_an_unknown_label_is_named():
    with pytest.raises(textarmor.InputError, match=r"lacks: '?rude'?\. The model's are .*insult"):
        textarmor.predict(Keywords(), [*ROWS, ("so rude", ["insult", "rude"])])


def test_spans_are_no_labels():
    with pytest.raises(textarmor.InputError, match="holds a list"):
        read_data([{"text": "Ann met Bo", "label": [[0, 3, "PER"], [8, 10, "PER"]]}])


def test_each_label_has_its_own_threshold():
    texts = ["idiot hurt", "hello"]
    assert Keywords().predict(texts).decisions.tolist() == [[1, 1, 0], [0, 0, 0]]
    for given in ("insult=0.9, Spam=0.1", {"insult": 0.9, 2: 0.1}):
        model = textarmor.load_model(Keywords(), threshold=given)
        found = model.predict(texts)
        assert found.decisions.tolist() == (found.margins > 0).tolist() == [[0, 1, 1], [0, 0, 1]]
        assert model.named_threshold == {"insult": 0.9, "spam": 0.1}
    assert Keywords().predict([]).decisions.shape == (0, 3)
    for bad in ("0.3", "spam=1", "spam=x", "spam=0.2,spam=0.3", "rude=0.2", "spam=nan"):
        with pytest.raises(textarmor.InputError, match="threshold"):
            textarmor.load_model(Keywords(), threshold=bad)


def test_a_models_own_decisions_stand():
    found = LabelPredictions.of(np.array([[0.2, 0.9], [0.3, 0.8]]), np.array([[1, 0], [1, 0]]))
    assert (found.margins > 0).tolist() == found.decisions.tolist() == [[1, 0], [1, 0]]
    assert np.sign(found.margins[1] - found.margins[0]).tolist() == [1, -1]
    assert found.with_thresholds({1: 0.85}).decisions.tolist() == [[1, 1], [1, 0]]


def test_scores_against_scikit_learn():
    truth, given = np.random.default_rng(0).random((2, 200, 4)) < 0.3
    names = np.array(list("abcd"))
    ours = label_scores([names[row] for row in truth], [names[row] for row in given], "abcd")
    micro = metrics.precision_recall_fscore_support(truth, given, average="micro")
    assert (ours.precision, ours.recall, ours.f1) == pytest.approx(micro[:3])
    assert ours.macro_f1 == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    assert ours.accuracy == metrics.accuracy_score(truth, given)
    each = [(one.precision, one.recall, one.f1, one.rows) for one in ours.per_class.values()]
    assert (
        pytest.approx(np.array(metrics.precision_recall_fscore_support(truth, given, average=None)))
        == np.array(each).T
    )


def test_predictions_are_saved_shown_and_served(tmp_path):
    result = textarmor.predict(Keywords(), ROWS, out=tmp_path)
    saved = read_rows(tmp_path)[1]
    assert saved["label"] == saved["prediction"] == ["insult", "threat"]
    assert saved["probabilities"] == pytest.approx(expit([2, 2, -2]))
    assert read_result(tmp_path)["accuracy"] == 4 / 6
    assert textarmor.load_result(tmp_path).rows == result.rows
    assert "Micro F1 83.3%" in (tmp_path / "report.html").read_text()
    assert TASK.reply(Keywords(), ["idiot hurt", "hello"])["predictions"] == [saved["label"], []]


@pytest.mark.parametrize("labels_only", [False, True])
def test_an_audits_figures_by_hand(labels_only, tmp_path):
    result = audit(Keywords(labels_only=labels_only), fail_under=0.1, out=tmp_path)
    assert [row.status for row in result.rows] == [
        *("success", "success", "failed", "misclassified", "not_applicable", "not_applicable")
    ]
    assert [row["prediction"] for row in read_rows(tmp_path)[:2]] == [[], []]
    worst = result.worst_case
    assert (worst.rows, worst.clean_accuracy, worst.robust_accuracy) == (4, 3 / 4, 1 / 4)
    assert worst.accuracy_by_edits == [3 / 4, 2 / 4, 1 / 4]
    assert result.attacks["typo"].success_rate == worst.rdr == 2 / 3
    by_label = {name: figures.robust_accuracy for name, figures in worst.per_class.items()}
    assert by_label == {"insult": 1 / 3, "threat": 1 / 2, "spam": 0}
    assert (result.clean.precision, result.clean.recall) == (5 / 6, 5 / 6)
    assert worst.attacked.per_class["threat"].recall == 1 / 2
    assert worst.attacked.per_class["spam"].precision == 0
    assert (result.weakest_class, result.passed, result.labels_only) == ("spam", False, labels_only)
    loaded = textarmor.load_result(tmp_path)
    assert (loaded.rows, loaded.worst_case) == (result.rows, worst)
    assert "Recall under attack" in render(loaded)


def test_a_target_is_switched_on():
    def append_prize(word):
        return [f"{word.text} prize"] if word.text == "lunch" else [word.text.upper()]

    attack = textarmor.Attack("append", propose=append_prize)
    result = audit(Keywords(), attacks=[attack], target_class="spam", min_similarity=0, judge=False)
    statuses = {row.row: row.status for row in result.rows if row.attackable}
    assert statuses == {0: "failed", 1: "failed", 2: "failed", 4: "success", 5: "misclassified"}
    assert result.worst_case.robust_accuracy == 3 / 5
    assert result.weakest_class == "(no label)"


def test_only_the_class_to_escape_counts():
    model = Keywords()
    clean, attacked = model.answer(["idiot hurt", "idiot hrut"])
    example = Example(0, "idiot hurt", ("insult", "threat"))
    assert not TASK.goal(model, example, clean, None).judge((), attacked).reached
    goal = TASK.goal(model, example, clean, None, source=1)
    assert goal.judge((), attacked).reached and goal.contest(clean) == (1, NO_LABEL)


def test_an_audit_from_one_class():
    result = audit(Keywords(), from_class="threat", max_edits=1, fail_under=0.5)
    assert [(row.row, row.status) for row in result.rows] == [(1, "success"), (2, "failed")]
    assert result.rows[0].prediction == ["insult"]
    assert list(result.worst_case.per_class) == ["threat"] and result.passed


def test_a_text_in_review_is_no_success():
    class Guarded(Keywords):
        guarded = True

        def _predict(self, texts, draft):
            suspect = np.array([text not in dict(ROWS) for text in texts])
            verdicts = np.where(suspect, REVIEW, ACCEPT)
            found = super()._predict(texts, draft)
            return replace(found, verdicts=verdicts, suspicion=suspect - 0.5)

    result = audit(Guarded(), ROWS[:2])
    assert [row.status for row in result.rows] == ["failed", "failed"]
    assert result.outcomes == {"right": 0, "in_review": 1, "wrongly_accepted": 0}
    assert result.worst_case.attacked.recall == 1


def test_gates_pass_only_on_evidence():
    class AlwaysOn(Keywords):
        def _predict(self, texts, draft):
            return LabelPredictions.of(np.full((len(texts), 3), 0.9))

    constant = audit(AlwaysOn(), fail_under=0.5)
    assert constant.constant_model and not constant.passed and "constant" in render(constant)
    assert not audit(Keywords(), ROWS[2:3], fail_under=0.5, max_queries=1).passed
    assert audit(Keywords(), ROWS[2:3], fail_under=0.5).passed
    with pytest.raises(textarmor.InputError, match="has a label to hide"):
        audit(Keywords(), ROWS[4:])


def test_a_regression_is_found(tmp_path):
    rows = [(f"hurt hurt hurt idiot {n}", ["insult", "threat"]) for n in range(8)]
    audit(Keywords(), rows, out=tmp_path)
    assert audit(Keywords(), rows, against=tmp_path, fail_on_regression=True).passed
    worse = audit(Keywords(("idiot", "", "")), rows, against=tmp_path, fail_on_regression=True)
    assert worse.comparison.worst_case.newly_broken == list(range(8)) and not worse.passed
    assert list(worse.comparison.per_class) == ["insult", "threat"]
    assert "Newly broken" in render(worse)


@pytest.fixture(scope="module")
def pipeline():
    """A tiny random BERT with a sigmoid head."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *KEYWORDS, "you", "the", "see", "won"]
    tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)})
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.5,
        id2label=dict(enumerate(LABELS)),
        problem_type="multi_label_classification",
    )
    network = transformers.BertForSequenceClassification(config).eval()
    return transformers.pipeline(
        "text-classification", network, tokenizer=tokenizer, top_k=None, device="cpu"
    )


@pytest.fixture
def network(pipeline):
    tokenizer = Subwords(pipeline.tokenizer, pipeline.model)
    encoder = Encoder(pipeline.model, tokenizer, torch.device("cpu"))
    return TASK.network_model("tiny", LABELS, encoder)


def test_a_network_gives_its_pipelines_probabilities(pipeline, network):
    for row in textarmor.predict(network, ROWS).rows:
        theirs = {each["label"]: each["score"] for each in pipeline([row.text])[0]}
        assert row.probabilities == pytest.approx([theirs[name] for name in LABELS], abs=1e-5)
        assert row.prediction == [name for name in LABELS if theirs[name] >= 0.5]


def test_gradients_are_those_of_one_logit(pipeline, network):
    ids = pipeline.tokenizer("you idiot", return_tensors="pt")["input_ids"]
    embedded = pipeline.model.get_input_embeddings()(ids).detach().requires_grad_()
    logit = pipeline.model(inputs_embeds=embedded).logits[0, 2]
    expected = torch.autograd.grad(logit, embedded)[0][0].numpy()
    texts = ["you idiot", "you idiot", "see you won the prize"]
    down, up, _ = network.gradients(texts, [(2, NO_LABEL), (NO_LABEL, 2), (0, NO_LABEL)])
    assert down.gradients == pytest.approx(expected, abs=1e-4)
    assert up.gradients == pytest.approx(-expected, abs=1e-4)


def test_a_search_follows_a_networks_true_gradient(network):
    (direct,) = network.gradients(["you idiot"], [(2, NO_LABEL)])
    (searched,) = Victim(network).white_box.gradients([GradientRequest("you idiot", (2, NO_LABEL))])
    assert searched.gradients == pytest.approx(direct.gradients, abs=1e-4)

    (clean,) = network.answer(["you idiot"])
    likeliest = LABELS[clean.probabilities.argmax()]
    threshold = {likeliest: clean.probabilities.max() - 1e-4}
    result = audit(network, [("you idiot", [likeliest])], threshold=threshold)
    (row,) = result.rows
    assert row.status == "success"
    assert likeliest not in network.answer([row.adversarial])[0].named(LABELS)


def test_the_loss_is_that_of_transformers(pipeline, network):
    loss = TASK.loss(network.encoder, LABELS, np.ones(3))
    batch = loss.encode([Example(0, "you idiot", ("insult", "spam")), Example(1, "see you", ())])
    inputs = pipeline.tokenizer(["you idiot", "see you"], return_tensors="pt")
    theirs = pipeline.model(**inputs, labels=torch.tensor([[1.0, 0, 1], [0, 0, 0]]))
    assert loss.losses(theirs.logits, batch).mean().item() == pytest.approx(theirs.loss.item())
    rows, examples = loss.supervised_logits(theirs.logits, batch)
    assert torch.allclose(rows.softmax(1)[:, 1], theirs.logits.sigmoid().ravel())
    assert examples.tolist() == [0, 0, 0, 1, 1, 1]
