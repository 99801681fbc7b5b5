"""The agents that search as they play."""
