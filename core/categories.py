"""The kinds of harm."""

PORNOGRAPHY, HATE, VIOLENCE, PROFANITY = CATEGORIES = ("pornography", "hate", "violence", "profanity")
