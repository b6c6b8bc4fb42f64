"""Names that are on their way out. Import them from models/architectures/."""

from textarmor.models.architectures.vote_table import words_of as words_of
from textarmor.models.architectures.votes import VotesModel as VotesModel
