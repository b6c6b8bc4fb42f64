"""The verdicts of a guard, which screens the texts that a hardened model gets.

It accepts the model's answer, accepts it after repairing the text, or leaves it to a reviewer.
"""

VERDICTS = ("accept", "repaired", "review")

ACCEPT, REPAIRED, REVIEW = range(3)  # indices into VERDICTS
