"""Who may look: anyone on this machine, or with a token set, whoever has it."""

import hmac
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from model.errors import UserError
from monitor.config.dashboard import DashboardSettings

MIN_TOKEN_LENGTH = 16
SESSION_SECONDS = 30 * 86_400


class Access:
    def __init__(self, settings: DashboardSettings) -> None:
        self._token = token = _read_token(settings)
        if token is None and not _is_loopback(settings.host):
            raise UserError(
                f"Others could reach the dashboard on {settings.host}, so it needs a token. "
                "Set ASTON_DASHBOARD__TOKEN, for example to the output of `openssl rand -hex 16`."
            )
        if token is not None and len(token) < MIN_TOKEN_LENGTH:
            raise UserError(f"The dashboard's token needs {MIN_TOKEN_LENGTH} characters or more.")
        # Browsers get this in place of the token. It survives a restart, and a new token voids it.
        self._session = hmac.digest(_bytes(token or ""), b"aston session", "sha256").hex()
        self._cookie = f"aston-{self._session[:8]}"  # cookies are shared by all ports of a host

    def knows_host(self, request: web.Request) -> bool:
        """A site can point its own name at 127.0.0.1. With a token, that gains it nothing."""
        with suppress(ValueError):
            host = urlsplit(f"//{request.headers.get('Host', '')}").hostname
            return self._token is not None or _is_loopback(host or "")
        return False

    def admits(self, request: web.Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        session = request.cookies.get(self._cookie, "")
        return (
            self._token is None
            or (scheme.lower() == "bearer" and self.is_token(given))
            or hmac.compare_digest(_bytes(session), _bytes(self._session))
        )

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(_bytes(given.strip()), _bytes(self._token or ""))

    def remember(self, request: web.Request, response: web.Response) -> None:
        response.set_cookie(
            self._cookie,
            self._session,
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.headers.get("Origin", "").startswith("https:"),
        )


def _read_token(settings: DashboardSettings) -> str | None:
    if settings.token is not None and settings.token_file:
        raise UserError("Set dashboard.token or dashboard.token_file, not both.")
    if not settings.token_file:
        return None if settings.token is None else settings.token.get_secret_value().strip()
    try:
        return settings.token_file.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise UserError(f"dashboard.token_file {settings.token_file} is not UTF-8 text.") from None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
