"""What the text filters' reports add up to, and when the light one is not enough."""

from collections.abc import Mapping

from poesia.core.categories import PORNOGRAPHY, PROFANITY
from poesia.core.policy import Policy
from poesia.core.report import Reports, Status
from poesia.models.text.combiner import HEAVY, LIGHT, Combiner, Formula, is_foreign, is_long_and_foreign

# Below this fraction of the threshold, a second opinion too seldom changes the verdict to be worth its time.
DOUBT_BEGINS = 0.03
ARTICLE_WORDS, DOUBT_IN_ARTICLE = 400, 0.06  # less work on long pages, for few more misses
SURE = 0.99
# Words alone can prove these. Hate and threats use the same words as the replies to them.
PLAIN_FROM_WORDS = (PORNOGRAPHY, PROFANITY)
# A long page in another language holds such words by chance: in Swedish, "sex" is six and "slut" the end.
# So their odds are divided by this figure, which is reasoned and not fitted.
FALSE_FRIENDS = 10


def text_probabilities(reports: Reports, combiner: Combiner) -> dict[str, float]:
    if not _scored(reports, LIGHT):
        return {}
    found = _apply(combiner.both if _scored(reports, HEAVY) and combiner.both else combiner.light, reports)
    if is_long_and_foreign(reports):
        found |= {
            each: found[each] / (found[each] + FALSE_FRIENDS * (1 - found[each])) for each in PLAIN_FROM_WORDS
        }
    return found


def text_in_doubt(reports: Reports, policy: Policy, combiner: Combiner) -> bool:
    if not combiner.both or not _scored(reports, LIGHT):
        return False
    at_stake = {
        category: probability
        for category, probability in _apply(combiner.light, reports).items()
        if policy.threshold(category) < 1
    }
    if not at_stake or any(
        at_stake.get(each, 0) > max(SURE, policy.threshold(each)) for each in PLAIN_FROM_WORDS
    ):
        return False
    if is_foreign(reports):
        return True
    doubt = DOUBT_IN_ARTICLE if reports[LIGHT].measures["words"] > ARTICLE_WORDS else DOUBT_BEGINS
    return any(probability > doubt * policy.threshold(each) for each, probability in at_stake.items())


def _scored(reports: Reports, name: str) -> bool:
    return name in reports and reports[name].status is Status.SCORED


def _apply(formulas: Mapping[str, Formula], reports: Reports) -> dict[str, float]:
    return {category: formula.probability(reports) for category, formula in formulas.items()}
