"""A name that is on its way out. Import training/votes.py."""

import sys

from textarmor.training import votes

sys.modules[__name__] = votes
