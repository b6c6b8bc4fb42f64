"""`padding`: so much empty text that the real one lies past the model's length limit."""

from textarmor.attacks.addition import Addition
from textarmor.attacks.recipes.base import Recipe
from textarmor.attacks.searches.padding import pad

PADDING = Recipe("padding", lambda _: Addition("padding", search=pad, kind="additions"))
