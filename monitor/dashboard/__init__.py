"""The live web page and its API, built only from what the topics hold."""
