"""Automations, the inbox and the tray."""
