"""Vega-Lite as one script, which every report embeds so that its charts draw offline and fit the screen."""

import subprocess
import sys
from importlib.metadata import version

from palate.schemas.home import Home
from palate.tasks.files import locked, replace_file

_BUNDLE = """
import sys, vl_convert
sys.stdout.buffer.write(vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;").encode())
"""


def chart_library(home: Home) -> str:
    """Bundled once for each home, in a process of its own: it takes a second, and keeps 100 MB."""
    file = home.data / "cache" / f"charts-{version('vl-convert-python')}.js"
    with locked(file.with_suffix(".lock")):
        if not file.exists():
            bundle = subprocess.run([sys.executable, "-P", "-c", _BUNDLE], stdout=subprocess.PIPE, check=True).stdout
            file.with_suffix(".draft").write_bytes(bundle)
            replace_file(file.with_suffix(".draft"), file)
    return file.read_text("utf-8")
