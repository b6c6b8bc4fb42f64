"""Each architecture's clean test accuracy at its default settings.

python -m benchmarks.accuracy --data FOLDER [ARCH ...]
"""

import textarmor
from benchmarks.figures import arguments, record
from textarmor.training.recipes import ARCHITECTURES, RECIPES

if __name__ == "__main__":
    given = arguments(__doc__, ARCHITECTURES).parse_args()
    for name in given.cases:
        data = "sst2_sentences" if name in RECIPES and RECIPES[name].pretrained else "imdb"
        train, test = (given.data / data / f"{split}.parquet" for split in ("train", "test"))
        result = textarmor.train(name, train, test=test)
        figures = {"accuracy": result.accuracy, "interval": result.clean.intervals["accuracy"]}
        record("accuracy", name, {"data": data, **figures, "epochs": result.settings.epochs})
