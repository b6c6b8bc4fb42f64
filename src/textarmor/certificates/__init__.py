"""Models whose predictions come with a proof."""
