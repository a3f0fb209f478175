"""What stands between a role and its model. Each concern is a model that wraps another.

From the outside in: `Journaled`, `Cached`, `Failover`, and then for each model of the route `Reasking`, `Retrying`,
`FirstAlone`, `Budgeted`, `Paced` and `Metered`.
"""
