from concurrent.futures import ThreadPoolExecutor
from contextvars import Context as FreshContext

from textarmor.core.caching import per_run, run_scope


@per_run
def load(name):
    return [name]


def test_a_run_keeps_its_results_and_nothing_outlives_it():
    def two_runs():
        with run_scope():
            first = load("a")
            with run_scope():
                assert load("a") is first and load("b") == ["b"]
            with ThreadPoolExecutor(1) as pool:
                assert pool.submit(load, "a").result() is not first
        assert load("a") is not first and load("a") is not load("a")

    FreshContext().run(two_runs)
