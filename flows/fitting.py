"""The part of the main job that compares candidates and learns a taste."""

from palate.schemas.log import Log
from palate.schemas.settings import Settings
from palate.schemas.taste import Taste
from palate.tasks.orchestration import step
from palate.tasks.scale_out import open_workers
from palate.tasks.taste.candidates import list_candidates
from palate.tasks.taste.evaluation import Evaluation, evaluate, evaluate_stack
from palate.tasks.taste.learning import conclude
from palate.tasks.taste.splitting import split


def check_fittable(log: Log, settings: Settings) -> None:
    """Raises what fitting would raise about the input, before anything is stored."""
    split(log, settings.model)
    list_candidates(log, settings.model)


def fit_taste(log: Log, settings: Settings, champion: str | None = None) -> tuple[Taste, list[Evaluation]]:
    plan, field = split(log, settings.model), list_candidates(log, settings.model)
    candidates = {f"Evaluate {each.name}": each for each in field.singles}
    with open_workers(settings.scale_out) as workers:
        evaluations = list(workers.map_steps(evaluate, candidates, log, plan))
    evaluations.append(step("Evaluate the stack", evaluate_stack)(field.stack, evaluations, log))
    return step("Explain and pick", conclude)(log, field, evaluations, champion), evaluations
