"""Names that are on their way out. Ask `architecture_of` in table.py."""

from textarmor.models.architectures.bayes_lstm import BAYES_LSTM
from textarmor.models.architectures.cnn import CNN
from textarmor.models.architectures.mlp import MLP, REGULARISED_MLP
from textarmor.models.architectures.mlp import Mlp as Mlp
from textarmor.models.architectures.recurrent import GRU, LSTM

NETWORKS = {each.name: each.build for each in (MLP, REGULARISED_MLP, CNN, LSTM, GRU, BAYES_LSTM)}
