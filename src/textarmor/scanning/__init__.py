"""Finding poison in training data, with no clean copy to compare it with."""
