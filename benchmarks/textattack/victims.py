"""The models that both tools attack. Each environment builds its own copy."""

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

TRANSFORMER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CLASSES = ["negative", "positive"]


def tfidf_pipeline(train_file: str):
    train = pd.read_parquet(train_file)
    pipeline = make_pipeline(TfidfVectorizer(max_features=5000), LogisticRegression())
    return pipeline.fit(list(train["text"]), list(train["label"]))
