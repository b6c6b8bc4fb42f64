"""Saves a small model and result of each kind, for the tests that later versions must pass.

Run it once for each new format:  python scripts/store_fixtures.py tests/stored/format-N
"""

import json
import os
import shutil
import sys
from pathlib import Path

import torch
import transformers

import textarmor
from textarmor.training import votes as vote_training

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from toys import reviews, tagged_sentences

(home := Path(sys.argv[1])).mkdir(parents=True)
os.chdir(home)
rows, sentences = reviews(("wonderful", "fine"), ("long", "dull")), tagged_sentences()
Path("data.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
Path("study.toml").write_text(
    'train = "data.csv"\ntest = "data.csv"\nmodels = ["logreg"]\npoisons = ["flip"]\n'
    "rates = [0.25]\nexplain_rows = 1\nexplain_samples = 50\n"
)
Path("vectors.txt").write_text("fine 1 0\ndull 0 1\n")
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ann", "bob", "eve"]
words += sorted({word for text, _ in rows for word in text.split()})
tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)})
sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 32}
config = transformers.BertConfig(
    vocab_size=len(words), num_hidden_layers=1, num_attention_heads=1, **sizes
)
torch.manual_seed(0)
for part in (tokenizer, transformers.BertModel(config)):
    part.save_pretrained("tiny")
vote_training._COMMON_WORDS = 20

narrow, fast = {"embeddings": "vectors.txt", "epochs": 30}, {"epochs": 80, "learning_rate": 0.02}
trained = {
    **{name: (name, {}) for name in ("logreg", "tree", "votes")},
    **{name: (name, narrow) for name in ("mlp", "cnn", "lstm", "gru", "bayes-lstm")},
    "transformer": ("tiny", fast),
    "masked": ("logreg", {"masked": True}),
    "linear-parts": ("logreg", {"partitions": 3}),
    "tree-parts": ("tree", {"partitions": 2}),
}
for name, (architecture, settings) in trained.items():
    textarmor.train(architecture, "data.csv", **settings, out=name)
textarmor.train("tiny", sentences, **fast, out="tagger")
few = {"attacks": "typo", "max_edits": 1}
textarmor.harden("transformer", "data.csv", **few, audit_rows=2, guard="heads", out="heads")
textarmor.harden("logreg", "data.csv", audit_rows=0, guard="heads", out="snapshots")
textarmor.harden("tagger", sentences * 2, audit_rows=0, guard="heads", out="guarded-tagger")

answers = {"texts": ["the film was wonderful", "a dlul and long play", "we saw ann in the scene"]}
for manifest in sorted(Path().glob("*/textarmor.json")):
    found = textarmor.predict(manifest.parent, answers["texts"]).rows
    answers[manifest.parent.name] = [row.model_dump(mode="json") for row in found]
Path("answers.json").write_text(json.dumps(answers))

textarmor.audit("logreg", "data.csv", **few, rows=2, out="audit")
textarmor.audit("tagger", sentences[:2], **few, out="audit-of-tagger")
textarmor.predict("logreg", "data.csv", rows=2, out="predict")
textarmor.predict("tagger", sentences[:2], out="predict-of-tagger")
textarmor.explain("logreg", "data.csv", rows=2, against="tree", out="explain")
textarmor.certify("votes", "data.csv", rows=2, out="certify")
textarmor.scan("data.csv", out="scan")
textarmor.study("study.toml", out="study")

unneeded = [Path("tiny"), Path("heads/audits"), Path("vectors.txt"), *Path().glob("*/report.html")]
unneeded += [f for f in Path().glob("*/.textarmor") if f.parent.name != "study"]
for name in trained.keys() - {"mlp"} | {"tagger", "snapshots", "guarded-tagger"}:
    unneeded += [Path(name, "result.json"), Path(name, "rows.jsonl")]
for path in unneeded:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
