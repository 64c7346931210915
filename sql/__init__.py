"""Numbered migrations, and the transformations from raw rows to clean tables."""

from importlib.resources import files


def statement(name: str) -> str:
    """The text of `sql/<name>.sql`."""
    return files(__name__).joinpath(f"{name}.sql").read_text("utf-8")


def migrations() -> dict[int, str]:
    """Each migration's name by its version, oldest first. Versions need not be consecutive."""
    names = sorted(file.name.removesuffix(".sql") for file in files(__name__).joinpath("migrations").iterdir())
    return {int(name.partition("_")[0]): f"migrations/{name}" for name in names}
