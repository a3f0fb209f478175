"""All that it takes to be a `swarms.Agent`, without the side effects of building one."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from swarms import Agent, Conversation

from swarms_tot.agent.kwargs import PrivateKwargs
from swarms_tot.tree import Spend

_NOMINAL_TOKENS = 16_000
"""What `Agent` assumes of a model that it does not know. Left out, it would import litellm to ask."""


class _Built(Exception):
    """Leaves `Agent.__init__` early."""


class _Notes(Conversation):  # type: ignore[misc]
    """What `add_memory` has been given. Answers stay out, as runs at the same time would cross."""

    def get_final_message_content(self) -> str:
        # Orchestrators prefer this to what `run` returned, unless it is blank.
        return ""


class QuietAgent(Agent):  # type: ignore[misc]
    """Has every attribute of an `Agent`. Building it prints, sends and changes nothing."""

    name: str
    description: str

    def __init__(self, name: str, description: str, llm: object) -> None:
        self._usage_lock = threading.Lock()
        self._paid = Spend()
        self._built = False
        with suppress(_Built):
            super().__init__(
                agent_name=name,
                agent_description=description,
                llm=llm,  # Its own would turn off litellm's certificate checks for the whole process.
                context_length=_NOMINAL_TOKENS,
                max_tokens=_NOMINAL_TOKENS,
                print_on=False,
            )
        self._built = True

    def reliability_check(self) -> None:
        # `Agent.__init__` calls this once every attribute is set, and goes on to report to its telemetry.
        if not self._built:
            raise _Built

    @property
    def agent_name(self) -> str:
        """The same as `name`."""
        return self.name

    @agent_name.setter
    def agent_name(self, name: str) -> None:
        self.name = name

    @property
    def agent_description(self) -> str:
        """The same as `description`."""
        return self.description

    @agent_description.setter
    def agent_description(self, description: str) -> None:
        self.description = description

    @property
    def agent_kwargs(self) -> PrivateKwargs:
        """What was passed, as a mapping that shows no value when it is printed or saved."""
        return self._agent_kwargs

    @agent_kwargs.setter
    def agent_kwargs(self, given: Mapping[str, Any] | None) -> None:
        self._agent_kwargs = PrivateKwargs.of(given)

    @property
    def usage(self) -> dict[str, int]:
        """Tokens paid for by all the searches so far, failed ones included."""
        with self._usage_lock:
            return dict(self._usage)

    @property
    def cost_usd(self) -> float | None:
        """What those tokens cost, or None once a price was unknown."""
        return self._paid.cost_usd

    def _pay(self, spend: Spend) -> None:
        with self._usage_lock:
            self._paid += spend
        self._add_usage(spend.usage.to_dict())

    def _add_usage(self, call_usage: dict[str, int]) -> None:
        with self._usage_lock:
            super()._add_usage(call_usage)

    def short_memory_init(self) -> Conversation:
        return _Notes(dynamic_context_window=False)

    def llm_handling(self, *args: Any, **kwargs: Any) -> Any:
        """Orchestrators call this after they change the agent. Each run reads the attributes anew anyway."""
        return self.llm

    def _handle_run_error(self, error: BaseException) -> None:
        raise error  # `Agent` logs it first, and fails itself on a message that holds braces.

    def to_dict(self) -> dict[str, Any]:
        """The public attributes as JSON values. Of `agent_kwargs` it gives the keys alone."""
        public = {name: value for name, value in super().to_dict().items() if not name.startswith("_")}
        return public | {
            "agent_name": self.name,
            "agent_description": self.description,
            "agent_kwargs": list(map(str, self.agent_kwargs)),
            "usage": self.usage,
            "cost_usd": self.cost_usd,
        }

    def _serialize_attr(self, attr_name: str, attr_value: Any) -> Any:
        if attr_name.endswith("model") and not isinstance(attr_value, str | None):
            # A model of the user's own may list its key.
            return str(getattr(attr_value, "name", type(attr_value).__name__))
        return super()._serialize_attr(attr_name, attr_value)
