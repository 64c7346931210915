from importlib import import_module
from typing import Annotated, Literal

from typer import Argument

from palate.cli.display import show_delivery
from palate.cli.options import Out

Job = Literal["picks", "ordinal", "linear", "average", "shrink", "race", "community"]


def demo(job: Annotated[Job, Argument(help="The main job, or a study.")] = "picks", out: Out = "") -> None:
    """Try Palate on generated data."""
    # A study's flow that is given no file generates one.
    module, flow = ("taste", "demo") if job == "picks" else (job, job)
    show_delivery(getattr(import_module(f"palate.flows.{module}"), flow)(out=out))
