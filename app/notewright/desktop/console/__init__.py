"""The console: threads with an agent."""
