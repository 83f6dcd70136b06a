"""Everything that the gateway keeps in memory, read in one transaction."""

import sqlalchemy as sa

from poesia.core.school import School
from poesia.store.accounts import all_accounts
from poesia.store.adults import adult_modes
from poesia.store.clock import time_zone
from poesia.store.groups import all_groups
from poesia.store.learning import applied_learning
from poesia.store.people import all_people
from poesia.store.rules import all_rules
from poesia.store.safeguarding import read_safeguarding
from poesia.store.undecrypted import undecrypted_sites


def read_school(connection: sa.Connection) -> School:
    return School(
        rules=tuple(all_rules(connection)),
        groups=all_groups(connection),
        people=all_people(connection),
        adults=adult_modes(connection),
        undecrypted=undecrypted_sites(connection),
        time_zone=time_zone(connection),
        learned=applied_learning(connection),
        safeguarding=read_safeguarding(connection),
        staff={account.name: account.is_administrator for account in all_accounts(connection)},
    )
