"""Values as people read them."""

import math


def format_cell(value: object, specification: str = "") -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if specification == "chance" and isinstance(value, float):
        return chance(value)
    if specification or not isinstance(value, float):
        return format(value, specification)
    if abs(value) >= 1000:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.4g}" if abs(value) >= 1 else f"{value:.3g}"


def plain_cell(column: str, value: object) -> str:
    """For the terminal and Prefect's UI: on one line, and with no character that could steer either."""
    text = format_cell(value, "chance" if column.startswith("p_") and isinstance(value, float) else "")
    return "".join(character if character.isprintable() else " " for character in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def chance(probability: float) -> str:
    """A percentage that never rounds a forecast to a certainty."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"
