"""From the text that names an agent to the agent."""
