"""Pure rules: facts go in, actions come out."""
