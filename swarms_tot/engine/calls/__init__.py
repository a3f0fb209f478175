"""What stands between a role and its model: stored replies, fallbacks, retries and the budget."""
