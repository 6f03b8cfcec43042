"""What earlier runs teach: which plans work, and what the agents were used for."""
