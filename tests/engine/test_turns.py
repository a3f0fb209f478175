"""One writer's outage does not end a search that has others."""

import pytest

from swarms_tot.engine import Settings, max_calls
from swarms_tot.errors import AuthenticationError, TransientError, UnreachableError
from swarms_tot.strategies import Consensus
from swarms_tot.testing import ScriptedModel
from tests.support.searching import ALGORITHMS, nodes, search

each_outage = pytest.mark.parametrize("error", [TransientError("Down."), UnreachableError("Nobody listens.")])


def writer(name, error=None, **script):
    def respond(request):
        if error:
            raise error

    model = ScriptedModel(respond=respond, **script)
    model.name = name
    return model


@each_outage
@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "refine", "consensus"])
def test_the_others_go_on(algorithm, error):
    settings = {"model": ScriptedModel(), "generator_model": [writer("down", error), writer("up")]}
    result = search(search_algorithm=algorithm, **settings)
    assert (result.solved, {node.generated_by for node in nodes(result)[1:]}) == (True, {"up"})
    assert result.faults[error.kind]


@each_outage
@pytest.mark.parametrize("lockstep", [True, False])
def test_they_share_its_turns_and_it_is_asked_no_more(error, lockstep):
    writers = [writer("down", error), *(writer(name, answer=lambda steps, name=name: name) for name in "ab")]
    result = search(search_algorithm=Consensus(margin=6), generator_model=writers, lockstep=lockstep)
    assert len({request.sample for request in writers[0].requests}) <= 6  # Those that were out at once.
    assert (result.stop_reason, set(result.votes)) == ("budget", {"a", "b"})


@each_outage
@pytest.mark.parametrize("algorithm", ["bfs", "refine", "consensus"])
def test_an_outage_of_all_is_raised(algorithm, error):
    writers = [writer("a", error), writer("b", error)]
    settings = {"model": ScriptedModel(), "generator_model": writers, "search_algorithm": algorithm}
    with pytest.raises((TransientError, UnreachableError), match=str(error)) as caught:
        search(**settings)
    assert caught.value.result.llm_calls <= max_calls(Settings(**settings))


def test_a_wrong_key_is_not_hidden():
    with pytest.raises(AuthenticationError):
        search(search_algorithm="consensus", generator_model=[writer("a", AuthenticationError("No.")), writer("b")])
