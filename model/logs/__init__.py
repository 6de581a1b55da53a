"""Event logs, from files to traces."""
