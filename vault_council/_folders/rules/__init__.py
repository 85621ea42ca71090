"""The pure rules for finding folders that have moved, and for the links into them."""
