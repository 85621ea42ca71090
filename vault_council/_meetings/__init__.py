"""One engine for every kind of meeting. The procedures are data, in chain notes."""
