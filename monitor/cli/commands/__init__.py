"""One module for each command, holding a function or a Typer group called `command`."""
