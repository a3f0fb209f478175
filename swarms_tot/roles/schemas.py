"""The functions that a model calls. Docstrings and descriptions here are shown to it.

A reason stands before its score or step, so that the model has thought before it commits.
"""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, create_model, model_validator


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text.strip()


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Text = Annotated[str, AfterValidator(_not_blank)]
Score = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), BeforeValidator(_not_boolean)]

_SCORE = "From 0 (wrong or hopeless) through 0.5 (cannot tell) to 1 (surely right)."
_DEAD_END = "True only if nothing that follows could make this path succeed."


class Step(BaseModel):
    reason: str = Field("", description="Why this step, in a few words.")
    content: str = Field(description="The step itself, with no numbering.")
    is_final: bool = Field(False, description="True if this step finishes the task.")

    @model_validator(mode="before")
    @classmethod
    def _from_bare_text(cls, value: Any) -> Any:
        return {"content": value} if isinstance(value, str) else value


class ProposeThoughts(BaseModel):
    """Offer alternatives for the next step."""

    thoughts: list[Step]


class EvaluateThought(BaseModel):
    """Say how likely this path is to end in a right answer."""

    reasoning: str = Field(description="Check the latest step and what can follow it, briefly.")
    dead_end: bool = Field(False, description=_DEAD_END)
    score: Score = Field(description=_SCORE)


class Criterion(BaseModel):
    reasoning: str = Field(description="One sentence.")
    score: Score = Field(description="From 0 (fails the criterion) to 1 (meets it fully).")


class FinalAnswer(BaseModel):
    """Give the answer to the task."""

    answer: Text = Field(description="The whole answer, for a reader who has seen only the task.")


@lru_cache(maxsize=64)
def proposal_of(count: int) -> type[ProposeThoughts]:
    """The schema states the limit, but a longer list is cut, not refused."""
    thoughts = list[Step], Field(json_schema_extra={"maxItems": count})
    return create_model("ProposeThoughts", __base__=ProposeThoughts, __doc__=ProposeThoughts.__doc__, thoughts=thoughts)


@lru_cache(maxsize=64)
def rating_of(criteria: tuple[str, ...]) -> type[BaseModel]:
    if not criteria:
        return EvaluateThought
    # A criterion's name may be any text, so it is the alias of its field.
    marks: dict[str, Any] = {f"mark_{i}": (Criterion, Field(alias=name)) for i, name in enumerate(criteria)}
    return create_model(
        "EvaluateThought",
        __doc__="Mark this path on each criterion.",
        marks=(create_model("Marks", **marks), ...),
        dead_end=(bool, Field(False, description=_DEAD_END)),
    )


@lru_cache(maxsize=64)
def ballot_of(count: int) -> type[BaseModel]:
    return create_model(
        "VoteForThought",
        __doc__="Choose the candidate most likely to end in a right answer.",
        reasoning=(str, Field(description="Weigh the candidates against each other, briefly.")),
        best_candidate=(int, Field(ge=1, le=count, description="The number of your choice.")),
    )


@lru_cache(maxsize=64)
def batch_of(count: int, criteria: tuple[str, ...]) -> type[BaseModel]:
    """A rating for each candidate. Each names its candidate, so a list in another order is not misread."""
    numbered = create_model("Numbered", candidate=(int, Field(ge=1, le=count)))
    rating: Any = create_model("CandidateRating", __base__=(rating_of(criteria), numbered))

    def each_once(ratings: list[Any]) -> list[Any]:
        if len({each.candidate for each in ratings}) != count:
            raise ValueError(f"must rate each of the {count} candidates once")
        return sorted(ratings, key=lambda each: each.candidate)

    ratings = Annotated[list[rating], Field(min_length=count, max_length=count), AfterValidator(each_once)]
    return create_model("EvaluateThoughts", __doc__="Rate each candidate on its own merits.", ratings=(ratings, ...))


@lru_cache(maxsize=64)
def plan_of(most: int) -> type[BaseModel]:
    stages = Field(min_length=1, max_length=most, description="What each step must do, in order.")
    return create_model("PlanStages", __doc__="Split the task into stages.", stages=(list[Text], stages))
