"""The chosen model as an `mlflow.pyfunc` folder: a specification and the ratings, refitted on load.

A pickle would tie the folder to this release's classes.
"""

import json
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from palate.models.formulas import parse_predictors
from palate.schemas.log import RATING_COLUMNS, Log
from palate.schemas.scale import Scale
from palate.tasks.taste.candidates import Candidate, FittedFormula
from palate.tasks.taste.features import feature_names
from palate.tasks.taste.picks import with_odds


@dataclass(frozen=True)
class SavedModel:
    fitted: FittedFormula
    scale: Scale
    columns: pl.Schema

    def odds(self, titles: pl.DataFrame) -> pl.DataFrame:
        """Titles, with any of the title columns, as rows of picks.csv."""
        known = self._filled_out(titles)
        return with_odds(known, self.fitted.predict(known), self.scale)

    def predict(self, titles: Any, params: object = None) -> Any:
        """For MLflow: from a pandas table of titles, the probability of each level."""
        probabilities = self.fitted.predict(self._filled_out(pl.from_pandas(titles)))
        return pl.DataFrame(probabilities, self.scale.probability_columns, orient="row").to_pandas()

    def _filled_out(self, titles: pl.DataFrame) -> pl.DataFrame:
        given = (column.cast(self.columns[column.name]) for column in titles if column.name in self.columns)
        return (
            pl.DataFrame(schema=self.columns)
            .clear(len(titles))
            .with_columns(given)
            .with_columns(pl.col("id").fill_null(""))
        )


def write_model(candidate: Candidate, log: Log, folder: Path) -> None:
    specification = {"formula": candidate.predictors.text, "link": candidate.link, "scale": asdict(log.scale)}
    folder.mkdir()
    (folder / "specification.json").write_text(json.dumps(specification))
    log.ratings.write_parquet(folder / "ratings.parquet")


def read_model(folder: str | Path) -> SavedModel:
    specification = json.loads(Path(folder, "specification.json").read_text())
    ratings, scale = pl.read_parquet(Path(folder, "ratings.parquet")), Scale(**specification["scale"])
    columns = ratings.drop(*RATING_COLUMNS).schema
    predictors = parse_predictors(specification["formula"], feature_names(tuple(columns)))
    return SavedModel(Candidate("", predictors, specification["link"]).fit(ratings, len(scale)), scale, columns)


def save_model(candidate: Candidate, log: Log, path: Path) -> None:
    """The model's folder, wrapped for `mlflow.pyfunc`, in which it lies at data/taste."""
    from mlflow.pyfunc import save_model as save_pyfunc

    with tempfile.TemporaryDirectory() as scratch:
        write_model(candidate, log, Path(scratch, "taste"))
        save_pyfunc(path, loader_module=__name__, data_path=str(Path(scratch, "taste")), pip_requirements=[])


_load_pyfunc = read_model  # MLflow calls it by this name.
