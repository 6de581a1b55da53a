"""Users' text in files that a spreadsheet will open."""

FORMULA_STARTS = ("=", "+", "-", "@", "\N{FULLWIDTH EQUALS SIGN}")


def inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(FORMULA_STARTS)
    return f"'{text}" if risky else text
