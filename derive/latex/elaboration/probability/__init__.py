"""Events, moments and distributions."""
