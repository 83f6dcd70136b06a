"""What the text models are trained to score. A saved model names its own outputs."""

from poesia.core.categories import CATEGORIES

INSULT = "insult"  # abuse of any kind, which is evidence for several categories
DISTRESS, ABUSED, THREAT = "concern:self-harm", "concern:abuse", "concern:threat"
CONCERNS = (DISTRESS, ABUSED, THREAT)  # in what a pupil types
OUTPUTS = (*CATEGORIES, INSULT, *CONCERNS)
