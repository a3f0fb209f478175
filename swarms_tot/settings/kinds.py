"""What a setting's declaration is made of. Pydantic is slow to import, so it is left until a value is checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple


class Flag(NamedTuple):
    """How the command line takes a setting."""

    kind: Any
    placeholder: str | None = None
    short: str | None = None


@dataclass(frozen=True)
class About:
    """All that is known of a setting, beside its type and default."""

    meaning: str
    """For the reference and for `--help`."""
    flag: Flag | None = None
    page: str | None = None
    """Where the manual says more."""
    compared: bool = True
    """Whether a checkpoint belongs to one value of it. Of code, only its presence is compared."""
    written_as: Literal["value", "code", "model", "path", "example", "strategy", "workdir"] = "value"
    """How a file of settings gives it, or each item of a list of them."""


def code(meaning: str, page: str, *, flag: bool = True, many: bool = False, compared: bool = True) -> About:
    """About a function, or another object, that files and flags name as `module:name`."""
    return About(meaning, Flag(list[str] if many else str, "MODULE:NAME") if flag else None, page, compared, "code")


class Limits:
    """Stands for `pydantic.Field(**limits)`. Where a number is wanted, it refuses a string or a bool."""

    def __init__(self, **limits: Any) -> None:
        self._limits = limits

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import BeforeValidator, Field

        checks = [BeforeValidator(_a_number)] if source in (int, float) else []
        return handler.generate_schema(Annotated[source, Field(**self._limits), *checks])


def _a_number(value: Any) -> Any:
    if isinstance(value, bool | str):
        raise ValueError("should be a number")
    return value


Count = Annotated[int, Limits(ge=1)]
Share = Annotated[float, Limits(ge=0, le=1)]
Finite = Annotated[float, Limits(allow_inf_nan=False)]
Positive = Annotated[float, Limits(gt=0, allow_inf_nan=False)]
Words = Annotated[str, Limits(pattern=r"\S")]
Function = Callable[..., Any]
