"""Where a list comes from, and how its updates have gone."""

from dataclasses import dataclass, field

HOUR = 3600
# An hourly timer must not miss its turn because the last update ended a few minutes past the hour.
SLACK = 900


@dataclass(frozen=True)
class Source:
    """Stored as JSON with these names, so a new field needs a default."""

    name: str
    origin: str  # a path or a URL
    category: str = ""  # empty where the folders name the categories
    include: list[str] = field(default_factory=list)  # folders wanted though no preset blocks them
    every_hours: int = 0  # 0 for a file, which is read once
    entries: dict[str, int] = field(default_factory=dict)  # by category
    updated: float = 0.0
    error: str = ""  # of the last attempt
    locked: bool = False  # nothing opens what it names, and no entry is ever shown
    guarded: bool = False  # added in the admin, so fetched only from where pupils may go

    def is_due(self, now: float) -> bool:
        fresh = 0 <= now - self.updated < self.every_hours * HOUR - SLACK
        return bool(self.every_hours) and (bool(self.error) or not fresh)
