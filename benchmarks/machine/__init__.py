"""Machine labels, and the search for wrong answers."""
