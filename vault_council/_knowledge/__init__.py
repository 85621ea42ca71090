"""What an executor is told of the vault, the privacy filter, and the lessons learnt."""
