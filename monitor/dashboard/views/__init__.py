"""The answers of the JSON API. docs/dashboard.md describes them for users."""
