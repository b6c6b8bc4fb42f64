"""Names that are on their way out. Import them from models/architectures/votes.py."""

from textarmor.models.architectures.votes import VotesModel as VotesModel
from textarmor.models.architectures.votes import words_of as words_of
