"""What an audit finds within 30 queries a row, of what the uncapped default audit finds."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd

import textarmor

ROWS = 60
QUERIES_A_ROW = 30
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class ModelHandler(BaseHTTPRequestHandler):
    """Gives a model's probabilities in textarmor's own protocol, and counts the texts."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["texts"]
        self.server.texts += len(texts)
        model = self.server.model
        reply = {
            "labels": model.labels,
            "probabilities": model.predict(texts).probabilities.tolist(),
        }
        content = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def endpoint(model) -> Iterator[ThreadingHTTPServer]:
    with ThreadingHTTPServer(("127.0.0.1", 0), ModelHandler) as server:
        server.model = model
        server.texts = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def audited(model, data: Path, out: Path | None = None, **options):
    """The default audit of the model's endpoint, and the texts that the server received."""
    with endpoint(model) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        result = textarmor.audit(url, data, rows=ROWS, concurrency=1, out=out, **options)
        return result, server.texts


def open_case(name: str, folder: Path):
    """The model, and the file of the rows that are reported."""
    if name == "distilbert":
        return textarmor.load_model(DISTILBERT), folder / "sst2" / "validation.parquet"
    train = pd.read_parquet(folder / "ag_news" / "train.parquet").sample(20_000, random_state=0)
    model = textarmor.load_model(textarmor.train("logreg", train))
    return model, folder / "ag_news" / "test.parquet"
