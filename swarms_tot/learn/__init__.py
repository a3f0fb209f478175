"""Learn from finished searches: export them as training data, or fit a critic that rates steps without a model.

Both rest on a label for each step, which has one of four bases:

- `won` (good): the step is a solution, or one follows it. The label is given by `code` if the solution was checked, and
  otherwise by whoever rated it.
- `rejected` (bad): the verifier, `check_answer`, the heuristic or a code evaluator's `dead_end` ruled the step out. It
  is given by `code`.
- `rated` (bad): the step was final, or pruned on the word of a model or a person, with a score under 0.5 or as a dead
  end. It is given by whoever rated it.
- `explored` (bad): no solution follows the step, and some steps after it failed or the generator had none. It is given
  by the least sure judge of those steps: `model`, then `person`, then `code`.

Any other step has no label, whatever its score: one that was never explored, for example.

`explored` means that this search found nothing there, not that nothing is there. The critic weighs such a label by the
share of what follows that is known to fail, and `export` keeps it when that share is half or more.

A merged node has the label of the node that it was merged into. If it lies deeper than that node it shares only a
failure, since it has fewer steps left in which to win.

A whole answer, from `refine` or `consensus`, is labelled by its own outcome, never by that of its revisions. One that
an objective put behind the winner is `rated`, by `code`. A repeat has no label, nor has an answer that was only
outvoted.
"""

from swarms_tot.learn.critic import Critic, Report
from swarms_tot.learn.datasets import export
from swarms_tot.learn.results import read_results

__all__ = ["Critic", "Report", "export", "read_results"]
