"""What `search_algorithm="auto"` stands for: the cheapest method that suits what was given."""

from swarms_tot.engine import routing
from swarms_tot.settings import Declared
from swarms_tot.strategies import AStar, BestFirst, Chain, Refine, Strategy
from swarms_tot.strategies.auto import CallByPrice, FewVotes, FirstAnswer
from swarms_tot.workdir.workspace import is_command

_OF_STEPS = ("stages", "synthesize", "thought_description")
_OF_A_JUDGE = ("rubric", "evaluation_criteria", "evaluator", "evaluator_model", "review", "good_enough")


def choose(settings: Declared) -> Strategy:
    if settings.maximize or settings.minimize:
        return Refine()
    if settings.heuristic or settings.step_cost:
        return AStar()
    if any(getattr(settings, name) for name in _OF_STEPS):
        return BestFirst()
    tiers = range(max(1, len(routing.writer_choices(settings))))
    first, *dearer = map(CallByPrice, tiers)
    if settings.verifier is not None and not is_command(settings.verifier):
        return Chain(first, *dearer, BestFirst()) if routing.model_writes(settings) else BestFirst()
    checks = settings.check_answer is not None or settings.verifier is not None
    judged = any(getattr(settings, name) is not None for name in _OF_A_JUDGE) or settings.num_solutions > 1
    if checks or judged or (settings.workdir and routing.has_judge(settings)):
        return Chain(first, *dearer, Refine())
    if settings.workdir or not routing.samples_differ(settings):
        return FirstAnswer()
    votes = [FewVotes(tier=tier) for tier in tiers]
    return Chain(*votes) if settings.answer_schema else Chain(FirstAnswer(), *votes)
