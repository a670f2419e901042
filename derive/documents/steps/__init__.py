"""Confirm or refute one step from its premises, and track the state of the chain that contains it."""
