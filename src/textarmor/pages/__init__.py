"""Results, and their views: the page and the terminal."""
