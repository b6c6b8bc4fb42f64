"""Runs in several threads or processes give what they give one by one."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from toys import noisy_reviews

import textarmor
from textarmor.core.caching import run_scope
from textarmor.jobs.executor import run_units
from textarmor.models.architectures import vocabulary


@pytest.mark.parametrize("architecture", ["logreg", "mlp-reg"])
def test_four_threads_train_the_same_models_as_one(architecture):
    rows = noisy_reviews(200)

    def answers(seed):
        own = [(f"{text} w{seed}x{i % 50}", label) for i, (text, label) in enumerate(rows)]
        model = textarmor.train(architecture, own, seed=seed, device="cpu").trained
        return model.predict([text for text, _ in own]).probabilities

    alone = list(map(answers, range(4)))
    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_array_equal(list(threads.map(answers, range(4))), alone)


def test_only_its_own_run_sees_a_word_memory():
    with run_scope({}), ThreadPoolExecutor(1) as thread:
        memory = vocabulary.word_memory()
        vocabulary.remember(["ours"])
        thread.submit(vocabulary.word_counts, ["theirs"]).result()
        thread.submit(vocabulary.forget).result()
    vocabulary.word_counts(["later"])
    assert list(memory.rows) == ["ours"]


def test_a_worker_that_grows_is_not_restarted():
    def work(unit):
        from itertools import count

        from joblib.externals.loky import process_executor as loky

        if loky._MEMORY_LEAK_CHECK_DELAY > 0:  # from now on, it seems to grow by 1 GB at each look
            sizes = count(step=10**9)
            loky._get_memory_usage = lambda *_, **__: next(sizes)
            loky._MEMORY_LEAK_CHECK_DELAY = -1
        return os.getpid()

    workers = {pid for _, pid in run_units(work, range(12), 2)}
    assert len(workers) <= 2 and all(isinstance(pid, int) for pid in workers)
