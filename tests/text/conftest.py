import pytest

from poesia.core.content import Content, Kind
from poesia.core.policy import Policy
from poesia.core.settings import Settings
from poesia.decision.decide import decide, second_opinions
from poesia.decision.presets import PRESETS
from poesia.filters import catalogue
from poesia.filters.document import Document
from poesia.models.text.combiner import HEAVY, LANGUAGE, LIGHT, Combiner


@pytest.fixture(scope="session")
def judge():
    """The shipped text filters and the decision, without the engine's processes."""
    settings = Settings()
    *light, heavy = catalogue.load([LANGUAGE, LIGHT, HEAVY], settings)
    combiner = Combiner.load(settings.models_dir)

    def judge(text, preset="secondary", kind=Kind.TEXT, costs=None):
        policy = Policy({**PRESETS[preset].costs, **(costs or {})})
        media_type = "text/html" if kind is Kind.PAGE else "text/plain"
        document = Document(Content(kind, "", f"{media_type}; charset=utf-8", text.encode()))
        reports = document.reports
        for each in light:
            reports[each.name] = each.report(document)
        if HEAVY in second_opinions(reports, policy, combiner):
            reports[HEAVY] = heavy.report(document)
        return decide(reports, policy, combiner)

    return judge
