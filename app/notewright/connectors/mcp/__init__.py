"""The Model Context Protocol: other programs' tools for our agents, and the vault for theirs."""
