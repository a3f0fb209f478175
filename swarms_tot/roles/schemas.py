"""The functions that a model calls. Docstrings and descriptions here are shown to it.

A reason stands before its score or step, so that the model has thought before it commits.
"""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from swarms_tot.models.functions import function_for, model_for
from swarms_tot.text import trimmed


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return trimmed(text)


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Text = Annotated[str, AfterValidator(_not_blank)]
Score = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), BeforeValidator(_not_boolean)]

_SCORE = (
    "From 0 (wrong or hopeless) through 0.5 (middling, or cannot tell) to 1 (surely sound, and could not be better)."
)
_FORM = (
    " If the task asks only for a figure, a name or an option's letter, give that with no sentence around it."
    " If it is just a time of day or a date, and the task sets no form, write 24-hour HH:MM or YYYY-MM-DD."
)
_DEAD_END = "True only if nothing that follows could make this path succeed."


class Step(BaseModel):
    reason: str = Field("", description="Why this step, in a few words.")
    content: str = Field(description="The step itself, in full and in any form that the task sets, with no numbering.")
    is_final: bool = Field(False, description="True if this step finishes the task.")

    @model_validator(mode="before")
    @classmethod
    def _from_bare_text(cls, value: Any) -> Any:
        return {"content": value} if isinstance(value, str) else value


class ProposeThoughts(BaseModel):
    """Offer alternatives for the next step."""

    thoughts: list[Step]


class EvaluateThought(BaseModel):
    """Rate how well this path serves the task."""

    reasoning: str = Field(description="Check the latest step and what can follow it, briefly.")
    dead_end: bool = Field(False, description=_DEAD_END)
    score: Score = Field(description=_SCORE)


class Criterion(BaseModel):
    reasoning: str = Field(description="What meets the criterion, and what falls short, in a sentence or two.")
    score: Score = Field(description="From 0 (fails the criterion) to 1 (meets it fully).")


class FinalAnswer(BaseModel):
    """Give the answer to the task."""

    answer: Text = Field(description="The whole answer, for a reader who has seen only the task." + _FORM)


class WriteAnswer(BaseModel):
    """Give your whole answer to the task."""

    reasoning: str = Field("", description="Your working or, in a revision, what is wrong and what you will change.")
    answer: Text = Field(
        description="The whole answer and nothing else. It is used as it stands: put no remarks or fence around it."
        + _FORM
    )


class ReasonThenAnswer(BaseModel):
    """Reason your way to the answer, and then give it."""

    model_config = ConfigDict(json_schema_extra={"required": ["reasoning", "answer"]})

    reasoning: str = Field("", description="All your working, step by step.")
    answer: Text = Field(
        description="The final answer alone, such as a number, a name or an option's letter. No sentence around it. "
        "Unless the task asks for another form, write a number in digits with no unit or currency sign, a time of day "
        "as 24-hour HH:MM, and a date as YYYY-MM-DD. If the task cannot be done, write: I cannot answer."
    )


@lru_cache(maxsize=4)
def summing_up(schema: type[BaseModel]) -> type[BaseModel]:
    """A function for the whole answer, as it reads where the work is done in files."""
    summary = Field(description="A short summary of what you changed and why, or the answer to a question.")
    doc = (
        "Finish, once the tools have made all your changes. This changes no file. It may follow your last edits in the "
        "same turn, but not a command, whose output you must see first."
    )
    return create_model(schema.__name__, __base__=schema, __doc__=doc, answer=(Text, summary))


class ReviewAnswer(BaseModel):
    """Rate this answer, and say how to improve it."""

    reasoning: str = Field(description="What is wrong, weak or missing, and exactly what to change.")
    score: Score = Field(description=_SCORE)


class WriteCriteria(BaseModel):
    """Write down how answers to this task will be judged."""

    criteria: Text = Field(description="Three to five short questions, one to a line, the most important first.")


class Review(BaseModel):
    reasoning: str = Field(description="Where the answer falls short of the criterion, and exactly what to change.")
    score: Score = Field(description="From 0 (fails the criterion) to 1 (meets it fully).")


@lru_cache(maxsize=64)
def after_reasoning(schema: type[BaseModel]) -> type[BaseModel]:
    """The user's schema, with a place to think before it is filled in. Its own fields are the model's extras."""
    function = function_for(schema)
    fields = function.parameters.get("properties", {})
    if "reasoning" in fields:
        return schema
    reasoning = {"type": "string", "description": "Your working, before you fill in the rest."}
    required = ["reasoning", *function.parameters.get("required", ())]
    parameters = {**function.parameters, "properties": {"reasoning": reasoning, **fields}, "required": required}
    return model_for(
        replace(function, parameters=parameters),
        lambda rest: schema.model_validate_json(json.dumps(rest)),
        reasoning=(str, ""),
    )


@lru_cache(maxsize=64)
def review_of(criteria: tuple[str, ...]) -> type[BaseModel]:
    if not criteria:
        return ReviewAnswer
    return create_model("ReviewAnswer", __doc__=ReviewAnswer.__doc__, marks=(_marks(criteria, Review), ...))


@lru_cache(maxsize=64)
def proposal_of(count: int) -> type[ProposeThoughts]:
    """The schema states the limit, but a longer list is cut, not refused."""
    thoughts = list[Step], Field(json_schema_extra={"maxItems": count})
    return create_model("ProposeThoughts", __base__=ProposeThoughts, __doc__=ProposeThoughts.__doc__, thoughts=thoughts)


@lru_cache(maxsize=64)
def rating_of(criteria: tuple[str, ...]) -> type[BaseModel]:
    if not criteria:
        return EvaluateThought
    return create_model(
        "EvaluateThought",
        __doc__="Mark this path on each criterion.",
        marks=(_marks(criteria, Criterion), ...),
        dead_end=(bool, Field(False, description=_DEAD_END)),
    )


def _marks(criteria: tuple[str, ...], mark: type[BaseModel]) -> type[BaseModel]:
    # A criterion's name may be any text, so it is the alias of its field.
    marks: dict[str, Any] = {f"mark_{i}": (mark, Field(alias=name)) for i, name in enumerate(criteria)}
    return create_model("Marks", **marks)


@lru_cache(maxsize=64)
def ballot_of(count: int | None) -> type[BaseModel]:
    return create_model(
        "VoteForThought",
        __doc__="Choose the best candidate.",
        reasoning=(str, Field(description="Weigh the candidates against each other, briefly.")),
        best_candidate=(int, Field(ge=1, le=count, description="The number of your choice.")),
    )


@lru_cache(maxsize=64)
def batch_of(count: int | None, criteria: tuple[str, ...]) -> type[BaseModel]:
    """A rating for each candidate. Each names its candidate, so a list in another order is not misread.

    With no `count`, this and `ballot_of` describe the function for any number of candidates.
    """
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
