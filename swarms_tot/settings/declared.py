"""The settings, in the order of `TreeOfThoughts`'s arguments."""

from pathlib import Path
from typing import Annotated, Any, Literal

from swarms_tot.settings.kinds import About, Count, Finite, Flag, Function, Limits, Positive, Share, Words, code
from swarms_tot.strategies import ALGORITHMS
from swarms_tot.tree import Budget, Example
from swarms_tot.tree.growth import MAX_DEPTH

DEFAULT_MODEL = "gpt-5.4"
SYSTEM_PROMPT = (
    "You do one part of a larger search for the best answer to a task. Be accurate, write as much or as little as "
    "your part needs, and reply by calling a function that you are given."
)

_NUMBER, _TEXT, _NAME, _SWITCH = Flag(int, "N"), Flag(str, "TEXT"), Flag(str, "NAME"), Flag(bool)
_ALGORITHMS = ", ".join(f"`{name}`" for name in ALGORITHMS)


def _model(meaning: str, flag: Flag = _NAME) -> About:
    # A checkpoint compares the model that each role ends up with, however it was given.
    return About(meaning, flag, "providers.md", compared=False, written_as="model")


class Declared:
    """The arguments of `TreeOfThoughts`. A bad one raises `SettingsError` at once, and names itself.

    Those up to `agent_kwargs` are the built-in class's, in its order, and the rest are keyword only. Every function may
    be sync or async. A checkpoint belongs to one value of each setting that is compared.

    The limits are:

    - 300 for `max_depth` and the number of stages, because `to_dict()` nests and Python's `json` module recurses.
    - 10,000 for `num_thoughts`, 1,000 for `n_evaluate_samples`, and 100 criteria in a rubric.
    - 2,000,000 characters in a task with its messages, and 100 images of 20 MiB each, in PNG, JPEG, GIF or WebP.
    - 1,000,000 nodes, after which no node is asked for steps.
    """

    name: Annotated[str, About("How orchestrators know the agent.", compared=False)] = "Tree-of-Thoughts-Agent"
    description: Annotated[Any, About("What orchestrators are told of it.", compared=False)] = (
        "Explores several lines of reasoning, drops the weak ones, and answers from the best."
    )
    model_name: Annotated[
        Words, About("Any litellm name, or `local/...` for the embedded model.", page="providers.md", compared=False)
    ] = DEFAULT_MODEL
    system_prompt: Annotated[
        str | None, About("A persona for every call. Each role's instructions are sent apart from it.", _TEXT)
    ] = SYSTEM_PROMPT
    search_algorithm: Annotated[
        Any,
        About(
            f"{_ALGORITHMS}, or a strategy.",
            Flag(str, "NAME", "-a"),
            "steps.md#choose-an-algorithm",
            written_as="strategy",
        ),
    ] = "bfs"
    generation_strategy: Annotated[
        Literal["propose", "sample"],
        About("`propose` asks for all of a node's steps in one call; `sample` makes one call for each.", _NAME),
    ] = "propose"
    evaluation_strategy: Annotated[
        Literal["value", "vote", "batch", "none"],
        About("How steps are rated: `value`, `batch`, `vote` or `none`.", Flag(str, "NAME", "-e"), "steps.md#ratings"),
    ] = "value"
    num_thoughts: Annotated[
        int, Limits(ge=1, le=10_000), About("New steps taken each time a node is asked.", Flag(int, "N", "-n"))
    ] = 3
    breadth: Annotated[
        Count, About("The most things done at once or, in `bfs`, the nodes kept on each level.", Flag(int, "N", "-b"))
    ] = 2
    max_depth: Annotated[int, Limits(ge=1, le=MAX_DEPTH), About("The most steps on a path.", Flag(int, "N", "-d"))] = 3
    n_evaluate_samples: Annotated[
        Annotated[int, Limits(ge=1, le=1000)] | Literal["auto"],
        About(
            "Ratings averaged, or ballots cast. `auto` rates again only where a decision hangs on it.",
            Flag(str, "N|auto"),
            "steps.md#ratings",
        ),
    ] = 1
    value_threshold: Annotated[
        Share,
        About(
            "The score that makes a solution where no code checks it. `bfs` and `dfs` prune below it.",
            Flag(float, "0..1"),
        ),
    ] = 0.5
    max_expansions: Annotated[
        Count | None, About("The most times that steps or answers are asked for.", _NUMBER, compared=False)
    ] = None
    thought_description: Annotated[str | None, About("What one step is, for the generator.", _TEXT)] = None
    evaluation_criteria: Annotated[str | None, About("How to judge a path or an answer.", _TEXT)] = None
    temperature: Annotated[
        Annotated[float, Limits(ge=0, allow_inf_nan=False)] | None,
        About("For every call. By default it is left to the provider.", Flag(float, "NUMBER")),
    ] = None
    max_workers: Annotated[Count, About("The most calls at once in one search.", _NUMBER, compared=False)] = 8
    output_type: Annotated[Any, About("The form of what `run` returns, as in swarms.", compared=False)] = "final"
    verbose: Annotated[
        bool,
        About(
            "Log each event. A command also shows your code's traceback.",
            Flag(bool, None, "-v"),
            "viewer.md#events-logs-and-traces",
            False,
        ),
    ] = False
    agent_kwargs: Annotated[
        dict[str, Any] | None, About("The endpoint, key and request options.", page="providers.md", compared=False)
    ] = None

    verifier: Annotated[Function | None, code("`(task, steps) -> Verdict`: checks each new step.", "steps.md")] = None
    check_answer: Annotated[
        Function | None, code("`(task, answer) -> bool or Verdict`: checks a finished answer.", "steps.md")
    ] = None
    generator: Annotated[
        Function | Annotated[tuple[Function, ...], Limits(min_length=1)] | None,
        code(
            "Code or a `swarms.Agent` that writes in place of the model, or several.",
            "steps.md#code-in-place-of-the-model",
            many=True,
        ),
    ] = None
    evaluator: Annotated[
        Function | None,
        code("Code or a `swarms.Agent` that rates in place of the model.", "steps.md#code-in-place-of-the-model"),
    ] = None
    heuristic: Annotated[
        Function | None, code("`(task, steps) -> float`: the cost still to come.", "steps.md#astar")
    ] = None
    step_cost: Annotated[
        Function | None, code("`(task, steps) -> float`: the cost of the newest step.", "steps.md#astar")
    ] = None
    review: Annotated[
        Function | None,
        code(
            "`(task, steps, score) -> float or None`: a person's say on a doubtful node.",
            "steps.md#a-person-in-the-loop",
            flag=False,
        ),
    ] = None
    tools: Annotated[
        tuple[Any, ...] | None,
        code("Functions and MCP servers that the model may call while it writes.", "tools.md", many=True),
    ] = None
    budget: Annotated[
        Budget | None,
        About(
            "`Budget(calls=, tokens=, usd=, seconds=)`, for each search; or a `SharedBudget`, for many.",
            page="budgets.md",
            compared=False,
        ),
    ] = None
    model: Annotated[
        Any,
        _model(
            "A name such as `gpt-5.4-mini`, a `ModelSpec` or a `Model`, in place of `model_name`.",
            Flag(str, "NAME", "-m"),
        ),
    ] = None
    generator_model: Annotated[Any, _model("Another model to write, or several.", Flag(list[str], "NAME"))] = None
    evaluator_model: Annotated[Any, _model("Another model to rate.")] = None
    answer_model: Annotated[Any, _model("Another model to write the answer from the steps.")] = None
    stages: Annotated[
        Annotated[list[Words], Limits(min_length=1, max_length=MAX_DEPTH)] | Literal["auto"] | None,
        About(
            "What each step is, in order; or `auto`, to have that planned.",
            Flag(list[str], "TEXT"),
            "steps.md#stages",
        ),
    ] = None
    rubric: Annotated[
        Annotated[dict[Words, Positive], Limits(min_length=1, max_length=100)] | None,
        About("The criteria to mark, each with its weight.", Flag(list[str], "NAME=WEIGHT"), "steps.md#rubrics"),
    ] = None
    examples: Annotated[
        tuple[Example, ...] | None,
        About("`Example` values, shown as earlier turns.", page="steps.md#examples", written_as="example"),
    ] = None
    num_solutions: Annotated[Count, About("How many solutions to collect.", _NUMBER, "steps.md#shape-the-answer")] = 1
    good_enough: Annotated[
        Finite | None,
        About(
            "Go on until a solution has this score, or this value of the objective.",
            Flag(float, "NUMBER"),
            "steps.md#shape-the-answer",
        ),
    ] = None
    prune_repeats: Annotated[bool, About("Leave out a proposed step if the path holds it already.", _SWITCH)] = False
    escalate: Annotated[
        bool, About("Search only if one direct answer fails.", _SWITCH, "choosing.md#search-only-when-it-pays")
    ] = False
    answer_schema: Annotated[type | None, code("A Pydantic model for the answer.", "steps.md#shape-the-answer")] = None
    cache: Annotated[
        Path | None,
        About(
            "A SQLite file of replies, reused by later searches.",
            Flag(Path, "FILE"),
            "budgets.md#the-cache",
            False,
            "path",
        ),
    ] = None
    on_event: Annotated[
        Function | None, code("Is given each event.", "viewer.md#events-logs-and-traces", flag=False, compared=False)
    ] = None
    tracer_provider: Annotated[
        Any,
        code(
            "An OpenTelemetry provider to send spans to.",
            "viewer.md#events-logs-and-traces",
            flag=False,
            compared=False,
        ),
    ] = None
    trace_content: Annotated[
        bool, About("Put prompts and replies on the spans.", page="viewer.md#events-logs-and-traces", compared=False)
    ] = False
    lockstep: Annotated[
        bool,
        About(
            "Wait for each round as a whole. Turned off, each reply is acted on as it lands.",
            _SWITCH,
            "steps.md#not-waiting-for-slow-calls",
        ),
    ] = True
    maximize: Annotated[
        Function | None,
        code(
            "`(task, answer) -> number or (number, feedback)`: what to make large.", "answers.md#improve-a-whole-answer"
        ),
    ] = None
    minimize: Annotated[
        Function | None, code("The same, for what to make small.", "answers.md#improve-a-whole-answer")
    ] = None
    synthesize: Annotated[
        bool,
        About(
            "Follow several first steps, and write the answer from the best path of each.",
            _SWITCH,
            "steps.md#synthesis",
        ),
    ] = False
    max_tool_rounds: Annotated[
        Annotated[int, Limits(ge=1, le=1000)] | None,
        About(
            "Rounds of up to 8 tool calls, for each step or answer. By default 4, or 100 with a `workdir`.",
            _NUMBER,
            "tools.md",
            compared=False,
        ),
    ] = None
    check_timeout: Annotated[
        Positive | None,
        About(
            "Seconds for one call of a checker, objective, evaluator or tool. An overrun fails that call alone.",
            Flag(float, "SECONDS"),
            "steps.md#code-that-hangs",
            compared=False,
        ),
    ] = None
    workdir: Annotated[
        Any,
        About(
            "A folder, of which each attempt edits its own copy.",
            Flag(Path, "FOLDER"),
            "projects.md",
            written_as="workdir",
        ),
    ] = None


ABOUT: dict[str, About] = {name: hint.__metadata__[-1] for name, hint in Declared.__annotations__.items()}
