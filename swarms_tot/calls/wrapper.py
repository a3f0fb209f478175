"""The base of the wrappers."""

from swarms_tot.models import Model


class Wrapper(Model):
    """A model that passes requests on to another."""

    def __init__(self, inner: Model) -> None:
        self.inner, self.name = inner, inner.name
        self.model: Model = inner.model if isinstance(inner, Wrapper) else inner
        """The one inside all the wrappers."""
