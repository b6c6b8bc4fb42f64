"""What a guard may say of a model's answer."""

VERDICTS = ("accept", "repaired", "review")

ACCEPT, REPAIRED, REVIEW = range(3)
