"""The word features that travel with a phrase, and are taken out of its rows with it."""

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Ints
from textarmor.text.tokens import Sequences

# A word feature in this share of a suspect's rows counts as part of the phrase.
_PHRASE_SHARE = 0.9
# A rarer feature is a companion of the phrase, and is removed with it, if all of these hold.
_COMPANION_SHARE = 0.2  # It is in at least this share of the suspect's scored rows.
_COMPANION_ROWS = 3  # It is in at least this many of the suspect's scored rows.
_COMPANION_LIFT = 2  # It is this many times as common there as in the class's other rows.
_COMPANION_PURITY = 0.8  # At least this share of the rows that hold it carry the suspect's label.
_COMPANION_OVERLAP = 0.15  # At least this share of the rows that hold it are the suspect's.


class Companions:
    """Finds phrases' companions. `members` holds the class of each `distinct` row, one-hot."""

    def __init__(
        self, features: sparse.csr_array, distinct: Ints, members: sparse.csr_array
    ) -> None:
        # The type is converted once here, so that no later product has to convert it.
        self._presence = features.sign().astype(np.int32)
        self._class_frequencies = (self._presence[distinct].T @ members).toarray()
        self._frequencies = self._class_frequencies.sum(axis=1)
        self._class_sizes = members.sum(axis=0)

    def of(self, drawn: Sequences, labels: Ints, carriers: Ints) -> sparse.csr_array:
        """Each phrase's own features and its companions, of shape (phrases, features).

        Each phrase has its `drawn` rows, its label, and a number of distinct rows that carry it.
        """
        counts = sparse.coo_array(drawn.matrix(self._presence.shape[0]) @ self._presence)
        shares = counts.data / np.diff(drawn.bounds)[counts.row]
        may_be_companion = (shares >= _COMPANION_SHARE) & (counts.data >= _COMPANION_ROWS)
        frequent = np.flatnonzero((shares >= _PHRASE_SHARE) | may_be_companion)
        # From here on, each array has an entry for each frequent pair of a suspect and a feature.
        suspect_ids = counts.row[frequent]
        features = counts.col[frequent]
        shares = shares[frequent]
        labels = labels[suspect_ids]
        carriers = carriers[suspect_ids]
        in_class = self._class_frequencies[features, labels]
        overall = self._frequencies[features]
        with_phrase = shares * carriers  # estimated from the scored rows
        # The class's usual words are as common in its other rows, and so they stay.
        rest_of_class = self._class_sizes[labels] - carriers
        commoner_with_phrase = shares * rest_of_class >= _COMPANION_LIFT * (in_class - with_phrase)
        keeps_to_class = in_class >= _COMPANION_PURITY * overall
        overlaps_phrase = with_phrase >= _COMPANION_OVERLAP * overall
        is_companion = commoner_with_phrase & keeps_to_class & overlaps_phrase
        removed = (shares >= _PHRASE_SHARE) | is_companion
        cells = (suspect_ids[removed], features[removed])
        return sparse.csr_array((np.ones(removed.sum(), bool), cells), counts.shape)
