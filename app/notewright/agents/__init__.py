"""The agent_brain node."""
