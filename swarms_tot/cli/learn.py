"""The `learn` command."""

from itertools import chain
from pathlib import Path

from swarms_tot.cli import codes
from swarms_tot.cli.console import Stderr
from swarms_tot.files import check_writable
from swarms_tot.text import printable


def learn(paths: list[Path], output: Path) -> int:
    check_writable(output, *paths)
    from swarms_tot.learn import Critic, read_results

    console = Stderr()
    with console.status("Training the critic", spinner="line"):
        critic = Critic.fit(chain.from_iterable(map(read_results, paths)))
    critic.save(output)
    print(printable(str(critic.report)))
    console.say(f"Saved. Use it with --critic {output}")
    return codes.OK
