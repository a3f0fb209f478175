"""The SQLite files that keep replies: a search's checkpoint, and the cache that searches share."""
