"""Points Prefect at this home. It reads its settings on import, so this comes first."""

import os

from palate.schemas.home import Home


def configure_prefect(home: Home) -> None:
    home.prefect.mkdir(parents=True, exist_ok=True)
    os.environ.update(PALATE_HOME=str(home.root), PREFECT_HOME=str(home.prefect))
    os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "180")
