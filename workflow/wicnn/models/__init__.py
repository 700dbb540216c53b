"""The networks, one per file, and the one loop that trains them."""
