import pytest
from toys import CLASSES, linear

import textarmor

LIKING = {"fine": 1, "fair": 2, "good": 3}


@pytest.mark.parametrize(("weight_of_good", "reported"), [(-1, "good"), (4, "fair")])
def test_the_best_liked_of_the_smallest_successes_is_reported(weight_of_good, reported):
    """The word "fine" does most harm, and "good" is liked best but may be no success."""
    attack = textarmor.Attack(
        "swap",
        propose=lambda word: list(LIKING) if word.text == "great" else [],
        kind="characters",
        preference=lambda _, candidate: sum(LIKING[edit.new] for edit in candidate),
    )
    model = linear({"great": 6, "fine": -9, "fair": -2, "good": weight_of_good}, -1)
    result = textarmor.audit(model, [("a great film", "positive")], labels=CLASSES, attacks=attack)
    assert result.rows[0].adversarial == f"a {reported} film"
