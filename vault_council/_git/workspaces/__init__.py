"""The pool of folders in which jobs work, and reading changes back from them."""
