"""Sets the product up: in a vault, in other programs, and as a login service."""
