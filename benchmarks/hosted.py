"""Hosted models: real servers on loopback, what a cap finds, and what requests in flight gain.

python -m benchmarks.hosted --data FOLDER concurrency
python -m benchmarks.hosted --data FOLDER cap --uncapped FOLDER
python -m benchmarks.hosted --data FOLDER llama --llama-server PROGRAM --gguf FILE
python -m benchmarks.hosted --data FOLDER mlflow --mlflow-python PROGRAM
"""

import json
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import urllib3
from scipy.special import expit, softmax
from transformers import AutoModelForCausalLM, AutoTokenizer

import textarmor
from benchmarks.capped import cap
from benchmarks.figures import arguments, record
from textarmor.models.adapters.chat import Prompt

LABELS = ["negative", "positive"]
DELAY = 0.05
TIMED_AUDITS = (
    ("hf", 20, {"max_queries": 30}),
    ("hf", 20, {"max_total_queries": 600}),
    ("hf", 60, {"max_total_queries": 1800}),
    ("textarmor", 20, {"max_queries": 30}),
    ("textarmor", 200, {}),
)
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Review: {text}\n\nIs this review positive or negative? Answer with one word."
NO_TELEMETRY = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}
SAVE_FOR_MLFLOW = """
import json, sys, mlflow.sklearn
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
train, labels, test = json.load(sys.stdin)
model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(train, labels)
mlflow.sklearn.save_model(model, sys.argv[1], pyfunc_predict_fn=sys.argv[2], pip_requirements=[])
print(json.dumps([mlflow.__version__, model.predict_proba(test).tolist()]))
"""


def read(folder: Path, split: str, rows: int) -> pd.DataFrame:
    frame = pd.read_parquet(folder / "sst2_sentences" / f"{split}.parquet")
    return frame.sample(rows, random_state=0)[["text", "label"]]


def word_weights(train: pd.DataFrame) -> dict[str, float]:
    """Naive Bayes, so that the mock spends almost nothing on a text."""
    negative, positive = (
        Counter(re.findall(r"\w+", " ".join(rows["text"]).lower()))
        for _, rows in train.groupby("label")
    )
    words = negative.keys() | positive.keys()
    return {word: float(np.log((positive[word] + 1) / (negative[word] + 1))) for word in words}


class SlowHandler(BaseHTTPRequestHandler):
    """Speaks `hf` at the root, and textarmor's own protocol at /predict."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = body.get("texts") or [body["inputs"]]
        self.server.batches.append(len(texts))
        rows = [self.probabilities(text) for text in texts]
        if self.path == "/predict":
            reply = {"labels": LABELS, "probabilities": rows}
        else:
            reply = [[{"label": name, "score": p} for name, p in zip(LABELS, rows[0], strict=True)]]
        content = json.dumps(reply).encode()
        time.sleep(DELAY)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def probabilities(self, text: str) -> list[float]:
        words = re.findall(r"\w+", text.lower())
        positive = float(expit(sum(self.server.weights.get(word, 0) for word in words)))
        return [1 - positive, positive]

    def log_message(self, *_):
        pass


class SlowServer(ThreadingHTTPServer):
    request_queue_size = 64


def timed(server: SlowServer, url: str, data: pd.DataFrame, **options) -> tuple[dict, list]:
    """A whole audit's cost, and its rows. The CPU time includes the mock's."""
    server.batches.clear()
    started = time.perf_counter()
    cpu_started = time.process_time()
    result = textarmor.audit(url, data, **options)
    cost = {
        "seconds": time.perf_counter() - started,
        "cpu seconds": time.process_time() - cpu_started,
        "requests": len(server.batches),
        "texts": sum(server.batches),
    }
    return cost, result.rows


def concurrency(given) -> None:
    """The same `typo` audit with 1 and with 16 requests in flight."""
    server = SlowServer(("127.0.0.1", 0), SlowHandler)
    server.weights = word_weights(read(given.data, "train", 5000))
    server.batches = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    options = {"attacks": "typo", "labels": LABELS, "min_similarity": 0}
    textarmor.audit(
        url, read(given.data, "test", 4), max_queries=30, **options
    )  # loads what an audit needs
    for api, rows, limits in TIMED_AUDITS:
        data = read(given.data, "test", rows)
        alone, alone_rows = timed(server, url, data, api=api, concurrency=1, **limits, **options)
        together, same_rows = timed(server, url, data, api=api, **limits, **options)
        assert alone_rows == same_rows, "concurrency changed the result"
        figures = {
            **limits,
            "1 in flight": alone,
            "16 in flight": together,
            "speedup": alone["seconds"] / together["seconds"],
            "load average": os.getloadavg()[0],
        }
        capped = ", capped" if "max_total_queries" in limits else ""
        record("hosted", f"concurrency {api}, {rows} rows{capped}", figures)
    server.shutdown()


@contextmanager
def serving(command: list, environment: dict[str, str]):
    """Run a server on a free port of loopback, and give its URL once it is healthy."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            patient = urllib3.Retry(180, status_forcelist=[503], backoff_factor=1, backoff_max=1)
            urllib3.request("GET", f"{url}/health", retries=patient)
            yield url
        finally:
            process.terminate()


def audited(url: str, data: pd.DataFrame, **options) -> dict:
    result = textarmor.audit(url, data, attacks="typo", min_similarity=0, **options)
    return {"statuses": Counter(row.status for row in result.rows)}


def local_probabilities(prompt: Prompt, texts: list[str]) -> np.ndarray:
    """The labels' shares of the token that names one, from the same weights in transformers."""
    tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL)
    network = AutoModelForCausalLM.from_pretrained(CHAT_MODEL, dtype="float32")
    words = [tokenizer.decode(index).strip().lower() for index in range(len(tokenizer))]
    starts = np.array([[bool(w) and label.startswith(w) for w in words] for label in LABELS])
    rows = []
    for text in texts:
        inputs = tokenizer.apply_chat_template(
            prompt.messages(text), add_generation_prompt=True, return_tensors="pt"
        )
        steps = network.generate(
            **inputs, max_new_tokens=8, output_logits=True, return_dict_in_generate=True
        ).logits
        naming = next((step for step in steps if words[step.argmax()] in LABELS), steps[0])
        mass = starts @ softmax(naming[0].numpy())
        rows.append(mass / mass.sum())
    return np.array(rows)


def llama(given) -> None:
    """A chat model behind llama-server, beside the same model in transformers."""
    data = read(given.data, "test", 12)
    texts = list(data["text"])
    command = [given.llama_server, "--model", given.gguf, "--threads", "1", "--ctx-size", "2048"]
    with tempfile.TemporaryDirectory() as folder, serving([*command, "--offline"], {}) as url:
        file = Path(folder, "prompt.txt")
        file.write_text(PROMPT)
        options = {"api": "openai-chat", "labels": LABELS, "concurrency": 1}
        default = textarmor.predict(url, data, **options)
        own = textarmor.predict(url, data, prompt=file, **options)
        audit = audited(url, data[:3], prompt=file, max_queries=10, **options)
    served = np.array([row.probabilities for row in own.rows])
    local = local_probabilities(Prompt(PROMPT, tuple(LABELS)), texts)
    differences = abs(served - local)[served.any(axis=1), 0]
    figures = {
        "rows": len(data),
        "default prompt": default.verdicts,
        "own prompt": own.verdicts,
        "differences from transformers": sorted(differences.tolist()),
        "audit": audit,
    }
    record("hosted", "llama-server", figures)


def mlflow(given) -> None:
    """A scikit-learn pipeline behind MLflow's scoring server, beside its own answers."""
    train = read(given.data, "train", 2000)
    data = read(given.data, "test", 100)
    content = json.dumps([list(train["text"]), train["label"].tolist(), list(data["text"])])
    for method in ("predict", "predict_proba"):
        with tempfile.TemporaryDirectory() as folder:
            command = [given.mlflow_python, "-c", SAVE_FOR_MLFLOW, f"{folder}/model", method]
            environment = os.environ | NO_TELEMETRY
            printed = subprocess.check_output(command, input=content, text=True, env=environment)
            version, expected = json.loads(printed.splitlines()[-1])
            # The application that `mlflow models serve` starts, without the shell around it.
            application = "mlflow.pyfunc.scoring_server.app:app"
            command = [given.mlflow_python, "-m", "uvicorn", application, "--no-access-log"]
            with serving(
                command, NO_TELEMETRY | {"__pyfunc_model_path__": f"{folder}/model"}
            ) as url:
                options = {"api": "mlflow", "labels": LABELS}
                result = textarmor.predict(url, data, **options)
                audit = audited(url, data[:10], max_queries=100, **options)
        served = np.array([row.probabilities for row in result.rows])
        wanted = np.array(expected) if method == "predict_proba" else np.round(expected)
        figures = {"rows": len(data), "largest difference": abs(served - wanted).max()}
        record("hosted", f"mlflow {method}", figures | {"version": version, "audit": audit})


CASES = {"concurrency": concurrency, "cap": cap, "llama": llama, "mlflow": mlflow}

if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--llama-server", default="llama-server")
    parser.add_argument("--gguf", help=f"{CHAT_MODEL}, converted with llama.cpp's script")
    parser.add_argument("--mlflow-python", default="python", help="a Python that has MLflow")
    parser.add_argument("--uncapped", type=Path, default="uncapped", help="keeps the dear audits")
    given = parser.parse_args()
    for case in given.cases:
        CASES[case](given)
