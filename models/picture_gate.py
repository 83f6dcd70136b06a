"""Which of the light picture filter's measures call for the full look. Reaching any one is doubt.

It stands outside `pictures/` because the proxy's process uses it, and should not load OpenCV.
"""

from collections.abc import Mapping

# Largely skin, without the colours that would show skin, or the faintest sign of a torso in the quick look.
WITH_QUICK_LOOK = {"skin": 0.4, "grey": 0.9, "tint": 0.9, "torso": 0.04}
# NudeNet cannot speak for a school's own classifier, which may know what it does not.
BY_COLOUR_ALONE = {"skin": 0.05, "largest_region": 0.02, "grey": 0.6, "tint": 0.9}


def reaches(measures: Mapping[str, float], limits: Mapping[str, float]) -> bool:
    return any(measures.get(name, 0) >= limit for name, limit in limits.items())


def needs_full_look(measures: Mapping[str, float]) -> bool:
    return reaches(measures, WITH_QUICK_LOOK if "torso" in measures else BY_COLOUR_ALONE)
