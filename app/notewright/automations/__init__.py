"""Scheduled runs, reminders and the inbox."""
