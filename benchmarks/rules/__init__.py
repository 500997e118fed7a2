"""Rule mining, late labels, relations, and the cost of rules."""
