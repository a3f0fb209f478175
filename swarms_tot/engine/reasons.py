"""Says in one sentence why a search ended as it did."""

from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.strategies import Context
from swarms_tot.strategies.voting import declines
from swarms_tot.text import count, one_line
from swarms_tot.tree import Evidence
from swarms_tot.tree.budget import limit_reached
from swarms_tot.tree.growth import Tree


def reason_for(
    result: TreeOfThoughtsResult, evidence: Evidence | None, limit: str | None, context: Context, tree: Tree
) -> str:
    """`evidence` is that for the best node, and `limit` the one that was met, if any."""
    if result.error:
        return f"The search failed: {one_line(result.error, 500).removesuffix('.')}."
    if result.solved and result.best_node and (gain := result.best_node.estimate) and (old := result.baseline):
        share = f"{abs(gain[0] / old - 1):.1%} ± {gain[1] / abs(old):.1%}"
        values = f"Allowing for the machine's drift, the value went from {old:.3g} to {gain[0]:.3g}"
        return f"{values}{', and the check passes' * result.verified}; the gain is {share}, with 95% confidence."
    found = _found(result, evidence, context)
    if not result.solved and tree.gave_up:
        return f"{found}, and the search ended as {tree.gave_up}."
    if result.solved or result.stop_reason not in ("budget", "cancelled"):
        return f"{found}."
    stop = limit_reached(limit) if result.stop_reason == "budget" else "it was cancelled"
    return f"{found}, and the search ended as {stop}."


def _found(result: TreeOfThoughtsResult, evidence: Evidence | None, context: Context) -> str:
    best = result.best_node
    if best is None:
        return "No answer passed the check" if result.answer and context.checks else "No answer was found"
    if not result.solved and declines(best):
        return "The model said that it could not answer"
    if not result.answer and result.stop_reason == "budget":
        return "No answer could be written"
    if best.objective is not None:
        said = f"The best value is {best.objective:.12g}"
        said += "" if result.baseline is None else f", against {result.baseline:.12g} at the start"
        if result.solved:
            return said + ", and the check passes" * result.verified
        return f"{said}, which is {'no gain beyond any noise' if context.good_enough is None else 'not good enough'}"
    if evidence and (result.solved or best.pruned):
        return evidence.reason.removesuffix(".")
    unsure = "" if result.solved else ", too few to be sure"
    if shares := result.field_agreement:
        name, cast = min(shares, key=shares.__getitem__), count(sum((result.votes or {}).values()), "vote")
        said = f"The least agreed field, {name}, has {shares[name]:.0%}" if shares[name] < 1 else "Every field has all"
        return f"{said} of {cast}{', and the answer passed the check' * result.verified}{unsure}"
    if result.votes and (result.method != "best_of" or not (context.checks or context.rates)):
        said = f"The leading answer has {max(result.votes.values()):,} of {count(sum(result.votes.values()), 'vote')}"
        return said + ", and passed the check" * result.verified + unsure
    if context.checks:
        if result.solved:
            return "The answer passed the check" if result.verified else "The answer draws on others that were checked"
        return "No answer passed the check"
    rated = "" if best.score is None else f" {best.score:.2g}"
    if result.solved:
        return f"The answer was rated{rated}, and no code checked it" if rated else "Nothing checked the answer"
    if not context.rates:
        return "Nothing checked the one answer" if result.route == "direct" else "No answer was accepted"
    if best.is_final and context.is_doubtful(best) and (best.score or 0) >= context.threshold:
        return f'The best answer was rated{rated}, which is too near "cannot tell"'
    if best.is_final and context.confirms and context.passes(best):
        return f"The best answer was rated{rated}, but no second look confirmed that"
    if best.whole and best.score is None:
        return "The answer could not be rated"
    return "No answer was rated well enough"
