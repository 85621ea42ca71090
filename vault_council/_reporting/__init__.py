"""What we tell the person: the board, savings, inbox notices and notifications."""
