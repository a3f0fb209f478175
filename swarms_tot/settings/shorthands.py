"""What files of settings and flags take beside the settings. `config/arguments.py` makes settings of them."""

from pathlib import Path

from swarms_tot.settings.kinds import About, Flag

SHORTHANDS = {
    "base_url": About("The address of the model's server.", Flag(str, "URL")),
    "timeout": About("The longest wait for one reply from a model (120).", Flag(float, "SECONDS")),
    "price": About("Dollars per million tokens, if they are not known.", Flag(tuple[float, float], "IN OUT")),
    "check_command": About("A program that checks each answer, and exits with 0 if it passes.", Flag(str, "COMMAND")),
    "minimize_command": About("A program whose last printed number is to be made small.", Flag(str, "COMMAND")),
    "maximize_command": About("The same, to be made large.", Flag(str, "COMMAND")),
    "check_file": About("Where each of them finds the answer. By default, on standard input.", Flag(str, "FILE")),
    "check_report": About("A JUnit file that it writes, if its runner needs one.", Flag(str, "FILE")),
    "check_seconds": About("Their time limit (60).", Flag(float, "SECONDS")),
    "agent_command": About("A coding agent that makes each attempt, in a copy of the workdir.", Flag(str, "COMMAND")),
    "agent_seconds": About("Its time limit (1800).", Flag(float, "SECONDS")),
    "shell": About("Whether the model may run commands in its copy of the workdir. It may by default.", Flag(bool)),
    "sandbox": About("Whether a model's code runs in a sandbox. Without, it has all of your rights.", Flag(bool)),
    "allow_network": About("Let that code use the network, and this machine's servers.", Flag(bool)),
    "allow_read": About("A further file or folder that it may read.", Flag(list[str], "PATH"), written_as="path"),
    "allow_write": About("One that it may also write.", Flag(list[str], "PATH"), written_as="path"),
    "protect": About("Paths in the workdir that no attempt may change, beside its tests.", Flag(list[str], "GLOB")),
    "allow_edit": About("Protected paths, such as a test, that an attempt may change.", Flag(list[str], "GLOB")),
    "budget_calls": About(
        "The most calls in one search. Requests to models count, and so do tool calls.", Flag(int, "N")
    ),
    "budget_tokens": About("The same in tokens.", Flag(int, "N")),
    "budget_usd": About("The same in money.", Flag(float, "DOLLARS")),
    "budget_seconds": About("The same in time.", Flag(float, "SECONDS")),
    "critic": About("Rate steps with a critic from `swarms-tot learn`.", Flag(Path, "FILE"), written_as="path"),
}
