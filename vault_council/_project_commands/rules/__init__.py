"""Pure rules, which read only the files of a commit and a description of this machine."""
