"""What a person triggers. Each flow is a table of contents."""

from palate.schemas.home import Home
from palate.tasks.prefect_environment import configure_prefect

configure_prefect(Home.current())
