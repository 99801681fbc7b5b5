"""Playing an agent on what `memory=False` shows it."""

from typing import Any

from pyramid_env.observation import FIELDS_WITHOUT_MEMORY, Observation


class WithoutMemory:
    """An agent that is not given the memory keys. Any state of its own is still kept for it."""

    def __init__(self, agent: Any) -> None:
        self.agent = agent
        if hasattr(agent, "initial_state"):
            self.initial_state = agent.initial_state

    def act(self, observations: Observation, *state: Any) -> Any:
        return self.agent.act({key: observations[key] for key in FIELDS_WITHOUT_MEMORY}, *state)
