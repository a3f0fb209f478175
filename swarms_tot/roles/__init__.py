"""The roles of a search, each played by a model that remembers nothing between calls, or by the user's code."""
