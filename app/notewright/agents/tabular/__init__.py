"""Requests about tables, under the guided strategy: code finds the table's words and builds the call."""
