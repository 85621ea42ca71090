"""The kinds of note, how they are found, and the notes that the product writes."""
