"""The ways to explain a prediction."""

from typing import Literal

Method = Literal["lime", "shap", "integrated-gradients", "grad-cam"]
