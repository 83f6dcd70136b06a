"""What a gateway prints once it is filtering."""

from poesia.webadmin.admin.checklist import unprotected
from poesia.webadmin.admin.sign_in import first_account_path
from poesia.webadmin.own_address import reachable
from poesia.webadmin.services import Services


def what_to_do_next(services: Services) -> str:
    settings = services.settings
    proxy, admin = reachable(settings.listen), reachable(settings.admin_listen)
    if first_account := first_account_path(services.database):
        staff = f"Make the first account with this one-time link:\n     https://{admin}{first_account}"
    else:
        staff = f"Teachers sign in at https://{admin}/"
    gaps = "".join(f"\nNot yet protected: {gap}" for gap in unprotected(services))
    advice = f"{gaps}\nThe checklist in the admin mends this: https://{admin}/checklist\n" if gaps else ""
    return f"""POESIA is filtering. Its data is in {settings.data_dir}

  1. On each device, install the school's certificate from http://{proxy}/
     (it is also in {settings.ca_certificate})
  2. Set the device's proxy to {proxy}
  3. {staff}
{advice}"""
