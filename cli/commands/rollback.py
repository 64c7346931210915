from typing import Annotated

from typer import Argument

from palate.cli.display import show_delivery
from palate.cli.options import Person


def rollback(
    version: Annotated[int, Argument(min=0, help="From MLflow's registry. By default, the one before.")] = 0,
    profile: Person = "me",
) -> None:
    """Go back to an earlier version of the model, and make the picks with it."""
    from palate.flows import rollback as flows

    show_delivery(flows.rollback(profile, version))
