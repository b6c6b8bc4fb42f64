"""The corrector: a noisy-channel model of what a writer meant.

A cost in this package is a negative natural logarithm of a probability. A reading costs what its
words cost in the language model, plus what it costs to write them as they were written.
"""
