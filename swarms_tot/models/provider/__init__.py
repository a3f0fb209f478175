"""Models that a provider serves. litellm is imported only when it is first needed."""
