"""What a miss costs, in wrong blocks, for each age."""

from poesia.core.categories import HATE, PORNOGRAPHY, PROFANITY, VIOLENCE
from poesia.core.policy import Policy

PRESETS: dict[str, Policy] = {
    "primary": Policy({PORNOGRAPHY: 9, HATE: 6, VIOLENCE: 6, PROFANITY: 19}),
    "secondary": Policy({PORNOGRAPHY: 3, HATE: 2, VIOLENCE: 2, PROFANITY: 1.5}),
    # Adults may read swearing.
    "adult": Policy({PORNOGRAPHY: 1.5, HATE: 1.1, VIOLENCE: 1.1, PROFANITY: 0}),
}
