"""A name that is on its way out. Call `fit_model` of commands/train/fitting.py."""

from textarmor.training.fitting import fit_architecture

fit_any = fit_architecture
