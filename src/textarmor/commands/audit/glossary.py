"""What each attack does, in words for a reader of the report."""

ATTACK_MEANINGS = {
    "typo": "A slip of the keyboard",
    "characters": "Characters inserted, replaced or deleted",
    "disguise": "Words disguised so that people can still read them",
    "homoglyph": "Look-alike or invisible characters",
    "evasion": "A spammer's tricks: words masked, joined or added",
    "synonym": "Words swapped for synonyms",
    "contextual": "Words swapped for others that fit the sentence",
    "fgsm": "Word swaps chosen by one gradient (the fast gradient sign method)",
    "pgd": "Word swaps chosen by several gradients (projected gradient descent)",
    "entity-swap": "Names swapped for others of the same type",
    "paraphrase": "Sentences reworded",
    "insertion": "A neutral clause added",
    "filler": "Harmless text added around the original",
    "universal": "One short phrase put before every text",
    "injection": "An instruction to the model added",
    "contradiction": "A contradicting clause added, which changes the meaning",
    "padding": "A long run of meaningless words, which tests the length limit",
}
