"""Capabilities, grants and approvals."""
