"""What an audit finds within 30 queries a row, of what the uncapped default audit finds."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd

import textarmor
from benchmarks.figures import record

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


def broken_rows(rows: pd.DataFrame) -> dict[str, set[int]]:
    successes = rows[rows["status"] == "success"]
    within = successes[successes["within_budget"]]
    return {"worst case": set(successes["row"]), "within the word budget": set(within["row"])}


def cap(given) -> None:
    """A capped audit of each endpoint beside the uncapped one, which `--uncapped` keeps."""
    for name in ("logreg", "distilbert"):
        model, data = open_case(name, given.data)
        folder = given.uncapped / name
        if not (folder / "rows.jsonl").exists():
            audited(model, data, folder, judge=False)
        uncapped = pd.read_json(folder / "rows.jsonl", lines=True)
        result, texts = audited(model, data, judge=False, max_total_queries=QUERIES_A_ROW * ROWS)
        found = broken_rows(pd.DataFrame(row.model_dump() for row in result.rows))
        figures = {
            "rows": ROWS,
            "right rows": result.worst_case.correct,
            "texts, capped": texts,
            "search queries, uncapped": int(uncapped["queries"].sum()),
        }
        for kind, wanted in broken_rows(uncapped).items():
            both = len(found[kind] & wanted)
            counts = {"uncapped": len(wanted), "capped": len(found[kind]), "both": both}
            figures[kind] = counts | {"share": both / len(wanted)}
        record("hosted", f"cap {name}", figures)
