"""The data that every feature shares: facts, actions and the outcome of a call. It is pure."""
