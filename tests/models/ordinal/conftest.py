import json
from pathlib import Path

import polars as pl
import pytest

FROZEN = Path(__file__).parent / "frozen"


@pytest.fixture(scope="session")
def panel():
    """A generated table; see frozen/make.R."""
    return pl.read_csv(FROZEN / "panel.csv")


@pytest.fixture(scope="session")
def in_r():
    return json.loads((FROZEN / "panel.json").read_text())


@pytest.fixture(scope="session")
def wine_table(shared):
    return pl.read_csv(shared / "data/studies/winequality-red.csv", separator=";", infer_schema_length=None)
