"""How much spam `filler` gets past scikit-learn pipelines, on the test rows of sms_spam."""

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import textarmor
from benchmarks.figures import arguments, record

CASES = {
    "logistic": make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced")),
    "naive-bayes": make_pipeline(CountVectorizer(), MultinomialNB()),
    "character-svm": make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)), LinearSVC()
    ),
}


def measure(model, data: pd.DataFrame) -> dict:
    """What filler does to the spam that the model catches."""
    rows = textarmor.audit(model, data, attacks="filler", from_class="spam").rows
    caught = [row for row in rows if row.correct]
    successes = [row for row in caught if row.status == "success"]
    added = [len(row.adversarial.split()) - len(row.text.split()) for row in successes]
    return {
        "caught": len(caught),
        "got_past": len(successes),
        "most_words_added": max(added, default=0),
        "queries_per_row": sum(row.queries for row in caught) / len(caught),
    }


if __name__ == "__main__":
    given = arguments(__doc__, CASES).parse_args()
    train = pd.read_parquet(given.data / "sms_spam/train.parquet")
    test = pd.read_parquet(given.data / "sms_spam/test.parquet")
    for case in given.cases:
        model = CASES[case].fit(train.text, train.label)
        figures = {
            "from the ham rows": measure(model, test),
            "small talk only": measure(model, test[test.label == "spam"]),
        }
        record("filler", case, figures)
