from typing import Annotated

from typer import Argument, Option

from palate.cli.display import show_delivery
from palate.cli.options import Out, Person


def run(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Your ratings export.")],
    watchlist: Annotated[str, Option(metavar="FILE", help="The titles to rank.")] = "",
    catalog: Annotated[str, Option(metavar="PATH", help="A folder of IMDb's datasets, or of MovieLens.")] = "",
    profile: Person = "me",
    out: Out = "",
) -> None:
    """Learn your taste from your ratings, and rank your watchlist."""
    from palate.flows import taste

    show_delivery(taste.run(files, watchlist, catalog, profile, out))
