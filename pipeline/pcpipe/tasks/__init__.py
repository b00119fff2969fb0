"""The kinds of task, each with its targets, losses and metrics, and the frozen task network."""
