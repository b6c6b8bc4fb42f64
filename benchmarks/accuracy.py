"""Each architecture's clean test accuracy at its default settings.

python -m benchmarks.accuracy --data FOLDER [ARCH ...]
"""

import textarmor
from benchmarks.figures import arguments, record
from textarmor.models.architectures.table import ARCHITECTURES, architecture_of

if __name__ == "__main__":
    given = arguments(__doc__, list(ARCHITECTURES)).parse_args()
    for name in given.cases:
        data = "sst2_sentences" if architecture_of(name).pretrained else "imdb"
        train, test = (given.data / data / f"{split}.parquet" for split in ("train", "test"))
        result = textarmor.train(name, train, test=test)
        figures = {"accuracy": result.accuracy, "interval": result.clean.intervals["accuracy"]}
        record("accuracy", name, {"data": data, **figures, "epochs": result.settings.epochs})
