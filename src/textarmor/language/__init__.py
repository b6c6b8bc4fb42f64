"""Words, synonyms, similarity and entailment."""
