"""Puts a browser context behind its environment's proxy."""

from playwright.async_api import ProxySettings

from reticle.host.environment import Environment

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def proxy_settings(environment: Environment, host_port: int) -> ProxySettings | None:
    if environment.proxy_port is None:
        return None
    direct = [f"{name}:{port}" for port in (*environment.ports, host_port) for name in _LOOPBACK]
    # Chromium exempts all of loopback unless it is told not to, and of two rules the later one wins.
    return {"server": f"http://127.0.0.1:{environment.proxy_port}", "bypass": ",".join(["<-loopback>", *direct])}
