"""The server with 32 clients, beside one batched call in Python.

python -m benchmarks.serving --data FOLDER MODEL
"""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import urllib3

import textarmor
from benchmarks.figures import arguments, record

CLIENTS = 32


def throughput(url: str, texts: list[str], size: int) -> float:
    pool = urllib3.PoolManager(maxsize=CLIENTS, retries=False)

    def ask(start: int) -> int:
        body = {"texts": texts[start : start + size]}
        return len(pool.request("POST", url, json=body).json()["predictions"])

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        assert sum(clients.map(ask, range(0, len(texts), size))) == len(texts), "a request was lost"
    return len(texts) / (time.perf_counter() - start)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("model")
    parser.add_argument("--test", default="sst2_sentences/test.parquet")
    given = parser.parse_args()
    warm, *parts = (list(pd.read_parquet(given.data / given.test)["text"])[i::4] for i in range(4))
    model = textarmor.load_model(given.model)
    model.predict(warm)
    command = [sys.executable, "-m", "textarmor", "serve", given.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        port = re.search(r"port (\d+)", server.stderr.readline())[1]
        url, figures = f"http://127.0.0.1:{port}/predict", {}
        throughput(url, warm, 8)
        for size, texts in zip((1, 8, 32), parts, strict=True):
            start = time.perf_counter()
            model.predict(texts)
            direct = len(texts) / (time.perf_counter() - start)
            figures[f"{size} a request"] = {
                "python": direct,
                "served": throughput(url, texts, size),
            }
        server.terminate()
    record("speed", f"serve {given.model.rpartition('/')[2]}", figures)
