"""Models, and the reader of their replies. Nothing here knows of trees."""

from swarms_tot.models.base import Function, FunctionCall, Model, ModelSpec, Price, Reply, Request

__all__ = ["Function", "FunctionCall", "Model", "ModelSpec", "Price", "Reply", "Request"]
