"""Brokers for tests."""
