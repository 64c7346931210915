"""Parameters that several flows take, described once for the Prefect UI."""

from typing import Annotated

from pydantic import Field

Where = Annotated[str, Field(description="Which rows to use, in SQL.")]
Predict = Annotated[str, Field(description="A file of new rows to predict.")]
Out = Annotated[str, Field(description="Where the results go. By default, under output/.")]
