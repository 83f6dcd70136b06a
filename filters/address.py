"""What a site's name suggests, before the site is contacted."""

from poesia.core.address import host_of
from poesia.core.categories import PORNOGRAPHY
from poesia.core.content import Kind
from poesia.core.mirrors import behind_mirror
from poesia.core.report import Report
from poesia.core.settings import Settings
from poesia.filters.base import Filter, Stage
from poesia.filters.document import Document
from poesia.models.address.model import load_address_model


class Address(Filter):
    """Reads the host alone: a path or a query may name any subject, as an encyclopaedia's does."""

    name = "address"
    stage = Stage.ADDRESS
    kinds = frozenset({Kind.ADDRESS})

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._model = load_address_model(settings.models_dir)
        self.version = self._model.version

    def report(self, document: Document) -> Report:
        guess = self._model.guess(host_of(behind_mirror(document.content.address)))
        return Report(self.name, scores={PORNOGRAPHY: guess.score}, measures={"sure": float(guess.sure)})
