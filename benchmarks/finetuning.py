"""Fine-tuning DistilBERT, beside the Hugging Face Trainer. It needs the accelerate package.

python -m benchmarks.finetuning --data FOLDER [--rows N]
"""

import tempfile
import time

import pandas as pd
import transformers

import textarmor
from benchmarks.figures import arguments, record

MODEL = "distilbert/distilbert-base-uncased"


def trainer(train: pd.DataFrame, **settings):
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        MODEL, id2label={0: "negative", 1: "positive"}
    )
    rows = [
        {**tokenizer(text, truncation=True), "label": int(label == "positive")}
        for text, label in zip(train["text"], train["label"], strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        options = transformers.TrainingArguments(
            folder, report_to="none", disable_tqdm=True, **settings
        )
        transformers.Trainer(
            network, options, train_dataset=rows, processing_class=tokenizer
        ).train()
    return network, tokenizer


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=1500)
    given = parser.parse_args()
    train = pd.read_parquet(given.data / "sst2_sentences/train.parquet").sample(
        given.rows, random_state=0
    )
    best = {  # our own recipe, as far as the Trainer's settings can say it
        "num_train_epochs": 1,
        "per_device_train_batch_size": 32,
        "learning_rate": 7e-5,
        "warmup_steps": 0.1,
        "train_sampling_strategy": "group_by_length",
        "save_strategy": "no",
    }
    runs = {
        "textarmor": lambda: textarmor.train(MODEL, train),
        "trainer_tuned": lambda: trainer(train, **best),
        "trainer_defaults": lambda: trainer(train),
    }
    figures = {"rows": given.rows}
    for name, run in runs.items():
        start = time.perf_counter()
        model = run()
        seconds = time.perf_counter() - start
        accuracy = textarmor.predict(model, given.data / "sst2_sentences/test.parquet").accuracy
        figures[name] = {"seconds": seconds, "accuracy": accuracy}
        record("speed", "finetuning", figures)
