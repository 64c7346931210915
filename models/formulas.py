"""From a formula and a table to a design matrix. A formula can do arithmetic on columns, and nothing else."""

import ast
import difflib
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from formulaic import Formula, SimpleFormula
from formulaic.errors import DataMismatchWarning, FormulaicError

from palate.models.arrays import Floats
from palate.models.errors import ModelError

MAX_COLUMNS = 2000
_ARITHMETIC = {"sqrt": np.sqrt, "abs": np.abs, "log1p": np.log1p, "minimum": np.minimum, "maximum": np.maximum}
_FUNCTIONS = {
    *("log", "log2", "log10", "exp", "I", "C", "Treatment", "Sum", "bs", "cr", "poly", "scale", "center"),
    *("standardize", *_ARITHMETIC),
}
_SYNTAX = (
    *(ast.Expression, ast.Call, ast.keyword, ast.Name, ast.Load, ast.Constant, ast.List, ast.Tuple, ast.Compare),
    *(ast.BinOp, ast.UnaryOp, ast.cmpop, ast.unaryop, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod),
    *(ast.Pow, ast.BitAnd, ast.BitOr),
)


@dataclass(frozen=True)
class Predictors:
    """A checked right-hand side."""

    text: str
    columns: tuple[str, ...]  # of the table
    terms: SimpleFormula


@dataclass(frozen=True)
class Design:
    """A right-hand side with what it learned from its table: factor levels, knots, centres. It has no intercept."""

    names: tuple[str, ...]
    terms: dict[str, list[int]]  # each term's columns
    predictors: Predictors
    spec: Any

    def matrix(self, table: pl.DataFrame, *, unseen_as_reference: bool = False) -> Floats:
        """The same columns for other rows."""
        if not self.names:
            return np.empty((len(table), 0))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore" if unseen_as_reference else "error", DataMismatchWarning)
            return _numbers(_materialise(self.spec, self.predictors, table), self.names)


def split_formula(formula: str, columns: Sequence[str]) -> tuple[Predictors, Predictors]:
    """The outcome and the predictors of `y ~ x`. A dot stands for all other columns."""
    left, tilde, right = formula.partition("~")
    if not (tilde and left.strip() and right.strip()):
        raise ModelError(f"The formula '{formula}' needs an outcome and predictors, as in 'rating ~ year + genre'.")
    outcome = parse_predictors(left, columns)
    return outcome, parse_predictors(right, columns, dot=[name for name in columns if name not in outcome.columns])


def parse_predictors(text: str, columns: Sequence[str], dot: Sequence[str] | None = None) -> Predictors:
    try:
        terms = Formula(text, _context={"__formulaic_variables_available__": list(dot or columns)}, _ordering="none")
    except (FormulaicError, SyntaxError, KeyError, ValueError) as error:
        raise ModelError(f"Can't read the formula '{text.strip()}': {str(error).splitlines()[0]}") from None
    if not isinstance(terms, SimpleFormula):
        raise ModelError(f"Can't read the formula '{text.strip()}': it has a '~' or '|' too many.")
    used: list[str] = []
    for factor in (factor for term in terms for factor in term.factors):
        if factor.eval_method.value == "lookup":
            used.append(factor.expr)
        elif factor.eval_method.value == "python":
            used += _columns_of_arithmetic(factor.expr)
    for name in used:
        if name not in columns:
            by_lower = {column.lower(): column for column in columns}
            close = difflib.get_close_matches(name.lower(), by_lower, 1)
            hint = f"Did you mean `{by_lower[close[0]]}`?" if close else f"The columns are {', '.join(columns[:40])}."
            raise ModelError(f"The formula names '{name}', which is not a column. {hint}")
    return Predictors(text.strip(), tuple(dict.fromkeys(used)), terms)


def build_design(predictors: Predictors, table: pl.DataFrame) -> tuple[Design, Floats]:
    """The design and its matrix. The table must have no missing value in the formula's columns."""
    if not predictors.columns:
        return Design((), {}, predictors, None), np.empty((len(table), 0))
    for column in table.select(predictors.columns).select(pl.selectors.string()):
        if column.n_unique() > MAX_COLUMNS:
            raise ModelError(f"'{column.name}' has more than {MAX_COLUMNS:,} different values, too many for a factor.")
    built = _materialise(predictors.terms, predictors, table)
    names = tuple(name for name in built.model_spec.column_names if name != "Intercept")
    places = {name: place for place, name in enumerate(names)}
    terms = {
        str(part.term): [places[name] for name in part.columns if name in places] for part in built.model_spec.structure
    }
    design = Design(names, {term: columns for term, columns in terms.items() if columns}, predictors, built.model_spec)
    return design, _numbers(built, names)


def _columns_of_arithmetic(code: str) -> list[str]:
    """formulaic evaluates this as Python, so anything but columns, constants and known functions is refused."""
    quoted: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        quoted[f"column_{len(quoted)}_"] = match[1]
        return f"column_{len(quoted) - 1}_"

    refusal = ModelError(
        f"'{code}' is not allowed in a formula. Use columns, arithmetic and {', '.join(sorted(_FUNCTIONS))}."
    )
    try:
        nodes = list(ast.walk(ast.parse(re.sub(r"`([^`'\"\\]*)`", stand_in, code), mode="eval")))
    except SyntaxError:
        raise refusal from None
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    if not all(isinstance(node, _SYNTAX) for node in nodes) or any(
        getattr(function, "id", None) not in _FUNCTIONS for function in called
    ):
        raise refusal
    # Arithmetic on constants alone, such as 9**9**9, could run for ever.
    if any(
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow | ast.Mult) and not _has_name(node)
        for node in nodes
    ):
        raise refusal
    return [quoted.get(node.id, node.id) for node in nodes if isinstance(node, ast.Name) and node not in called]


def _has_name(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Name) for node in ast.walk(tree))


def _materialise(spec: Any, predictors: Predictors, table: pl.DataFrame) -> Any:
    data = table.select(predictors.columns).to_pandas()
    try:
        with np.errstate(all="ignore"):
            return spec.get_model_matrix(data, context=_ARITHMETIC, output="numpy", na_action="ignore")
    except (FormulaicError, DataMismatchWarning, ValueError, TypeError) as error:
        raise ModelError(f"Can't compute '{predictors.text}': {str(error).splitlines()[0]}") from None


def _numbers(built: Any, names: Sequence[str]) -> Floats:
    matrix = np.asarray(built, dtype=float)[:, len(built.model_spec.column_names) - len(names) :]
    finite = np.isfinite(matrix).all(axis=0)
    if not finite.all():
        raise ModelError(
            f"'{names[finite.argmin()]}' is missing or infinite in some rows. Leave them out or change it."
        )
    return matrix
