"""Searches behind OpenAI's chat API."""

from swarms_tot.serving.app import Endpoint, is_loopback

__all__ = ["Endpoint", "is_loopback"]
