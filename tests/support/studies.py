from pathlib import Path

from palate.tasks.sources.tables import read_table
from palate.tasks.studies.tables import typed_table


def study_table(file):
    """As a study loads it, without a home to store it in."""
    return typed_table(read_table(Path(file)))
