"""The proof: a run of the gates on the base plus only the tests of a change."""
