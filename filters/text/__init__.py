"""What the text filters share: passages, words and their disguises."""
