"""Puts samples through the real engine: as set, without the heavy text filter, and at each cost."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from poesia.core.categories import CATEGORIES
from poesia.core.policy import Policy
from poesia.core.school import Group, School
from poesia.core.settings import Settings
from poesia.decision.decide import decide, second_opinions
from poesia.decision.policy import policy_for
from poesia.decision.presets import PRESETS
from poesia.engine.engine import Engine
from poesia.models.text.combiner import HEAVY
from poesia.training.evaluation.samples import Sample

PRESET_COSTS = {cost for preset in PRESETS.values() for cost in preset.costs.values() if cost}
COSTS = sorted({0.5, 1, 1.5, 2, 3, 4, 6, 9, 19} | PRESET_COSTS)
POLICIES = {cost: Policy(dict.fromkeys(CATEGORIES, cost)) for cost in COSTS}


@dataclass(frozen=True)
class Trial:
    sample: Sample
    judged: bool
    blocked: bool
    blocked_by_light: bool
    read_by_heavy: bool
    # By cost, then by category. The cost decides whether the heavy filter is asked, so it moves them.
    probabilities: Mapping[float, Mapping[str, float]]


def run_trials(samples: Sequence[Sample], settings: Settings) -> list[Trial]:
    """In a data folder of its own, so that a school's lists and cache neither count nor suffer."""

    async def run(data_dir: Path) -> list[Trial]:
        policy = policy_for(Group(""), settings, School())
        async with Engine(replace(settings, data_dir=data_dir, workers=1)) as engine:
            return [await _trial(engine, each, policy) for each in tqdm(samples, "Judging", unit="page")]

    with TemporaryDirectory() as folder:
        return asyncio.run(run(Path(folder)))


async def _trial(engine: Engine, sample: Sample, policy: Policy) -> Trial:
    verdict = await engine.judge(sample.content, policy)
    # The highest cost asks for every opinion that a lower one would.
    reports = (await engine.judge(sample.content, POLICIES[max(COSTS)])).reports
    light = {name: report for name, report in reports.items() if name != HEAVY}

    def probabilities(policy: Policy) -> Mapping[str, float]:
        in_doubt = HEAVY in second_opinions(light, policy, engine.combiner)
        return decide(reports if in_doubt else light, policy, engine.combiner).probabilities

    return Trial(
        sample,
        judged=verdict.judged,
        blocked=not verdict.allowed,
        blocked_by_light=not (verdict.judged and decide(light, policy, engine.combiner).allowed),
        read_by_heavy=HEAVY in verdict.reports,
        probabilities={cost: probabilities(each) for cost, each in POLICIES.items()},
    )
