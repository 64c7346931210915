"""The order of the main report."""

from collections.abc import Sequence

from palate.reports.charts import interval_chart
from palate.reports.page import Block, Bullets, Note, Page, Section, Table
from palate.reports.sections import ASSOCIATION, estimates_table
from palate.reports.taste.audit import audit_section
from palate.schemas.taste import Taste


def taste_page(taste: Taste, history: Sequence[Section]) -> Page:
    log, explanation = taste.log, taste.explanation
    shown = (taste.picks if len(taste.picks) else taste.held_out).select("title", "year", "p_good", "p_bad")
    percentages = {"p_good": ".0%", "p_bad": ".0%"}
    drivers: list[Block] = [
        Bullets(explanation.sentences),
        ASSOCIATION,
        *map(Note, explanation.notes),
        interval_chart(explanation.coefficients, "Coefficient", "Estimates with 95% intervals.", by="link"),
        estimates_table(explanation.coefficients),
    ]
    sections = [
        Section(f"{log.medium.verb.capitalize()} soon", [Table(shown.head(15), formats=percentages)]),
        Section("Probably skip", [Table(shown.sort("p_bad", descending=True).head(15), formats=percentages)]),
        Section("What drives your ratings", drivers),
        *history,
        Section("How the models compare", [f"By {taste.method}. In use: {taste.chosen}.", Table(taste.comparison)]),
        audit_section(log),
    ]
    notes = ["This log is generated. Its titles and people are made up."] if log.generated else []
    return Page(f"What to {log.medium.verb} next", f"Learned from {log.audit.used:,} ratings.", sections, notes)
