"""One addon a filter. Take it out of the chain and its filter does not run."""

from mitmproxy import http

from poesia.addons.flows import notes_on


class FilterAddon:
    """It only asks for the score: the engine runs all that were asked for as one job, which parses once."""

    def __init__(self, filter_name: str) -> None:
        self.name = f"poesia-{filter_name}"
        self._filter_name = filter_name

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        notes_on(flow).filters.append(self._filter_name)
