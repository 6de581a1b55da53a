"""The streaming monitor: the engine, the services around it and the command line."""
