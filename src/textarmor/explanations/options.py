"""The ways to explain a prediction."""

from typing import Literal

Method = Literal["lime", "shap", "integrated-gradients", "grad-cam"]

INTEGRATION_STEPS = 64
"""The points at which integrated gradients asks the network about one text."""
