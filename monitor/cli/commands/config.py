def command() -> None:
    """Print every setting with its default, as a config.toml to start from."""
    from monitor.config.template import default_config

    print(default_config(), end="")
