"""A model in a role: it opens conversations, and sends their requests."""

import json
from collections.abc import Sequence
from dataclasses import replace

from swarms_tot.calls.meter import OverBudget
from swarms_tot.errors import CallFailedError, TransientError
from swarms_tot.models import Function, Model, Reply, Request
from swarms_tot.models.base import Turn
from swarms_tot.roles import prompts
from swarms_tot.roles.base import Session
from swarms_tot.roles.keys import Persona, keyed_wording
from swarms_tot.roles.questions import Attempting, Question, Sampling
from swarms_tot.tree import ThoughtNode

MAX_FAILED_CALLS = 3
"""When this many different calls in a row fail through all their retries, the provider is down."""


class SubAgent:
    def __init__(self, role: str, model: Model, session: Session, system_prompt: str, temperature: float | None):
        self.session, self._model, self._system_prompt = session, model, system_prompt
        self.persona = Persona(role, keyed_wording(system_prompt), temperature, session.task.attachments)
        self.identity = model.name, system_prompt
        """Equal for two of which one can go on with the other's conversation."""
        self._failed: set[tuple[str, int]] = set()

    def opening(self, question: Question, result: Function, tools: Sequence[Function], sample: int) -> Request:
        """The first request of a conversation."""
        task, role = self.session.task, self.persona.role
        turns: list[Turn] = [{"role": "system", "content": self._system_prompt}] if self._system_prompt else []
        for shown, reply in prompts.examples_for(question):
            turns.append({"role": "user", "content": shown})
            turns.append({"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)})
        question = question if task.now is task.text else replace(question, task=task.now)
        prompt = prompts.prompt_for(question, bool(tools)) + prompts.ending(question, result.name)
        images = [{"type": "image_url", "image_url": {"url": url}} for url in task.images]
        content = [*images, {"type": "text", "text": prompt}] if images else prompt
        # A judge's function is listed in a form that fits any number of candidates. A writer's must be exact.
        results = (result if one.name == result.name and role != "evaluator" else one for one in self.session.results)
        return Request(
            [*turns, *task.history, {"role": "user", "content": content}],
            (result, *tools),
            role,
            self.persona.temperature,
            sample=sample,
            shared=len(prompts.opening(question)),
            first_turn=len(turns),
            task_turn=len(turns) + len(task.history),
            tools=tuple(tools),
            results=tuple(results),
        )

    async def send(self, request: Request, about: Sequence[ThoughtNode]) -> tuple[Reply | None, CallFailedError | None]:
        """The reply, whose cost the nodes share, or why there is none. Neither, if the budget refused the call."""
        meter = self.session.meter
        try:
            async with self.session.workers.slots:  # Until the reply is stored, so that few are ever unsaved.
                reply = await self._model.complete(request)
        except OverBudget:
            return None, None
        except TransientError as error:
            meter.lost_calls += 1
            # Whole answers may all be asked for with one prompt, so there each sample is a different call.
            is_whole = isinstance(request.key.question, Attempting | Sampling)
            self._failed.add((request.prompt, request.sample if is_whole else 0))
            if len(self._failed) >= MAX_FAILED_CALLS:
                raise
            return None, error
        except CallFailedError as error:
            return None, error
        meter.any_succeeded = True
        self._failed.clear()
        for node in about:
            node.tokens += (reply.usage.total_tokens if reply.usage else 0) // len(about)
            if node.cost_usd is None or reply.cost_usd is None:
                node.cost_usd = None
            else:
                node.cost_usd = round(node.cost_usd + round(reply.cost_usd / len(about), 12), 12)
        return reply, None
