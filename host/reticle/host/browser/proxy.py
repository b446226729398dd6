"""Puts a browser context behind its environment's proxy."""

from reticle.host.environment import Environment

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def proxy_settings(environment: Environment, host_port: int) -> dict[str, str]:
    if environment.proxy_port is None:
        return {}
    direct = [f"{name}:{port}" for port in (*environment.ports, host_port) for name in _LOOPBACK]
    # Chromium exempts all of loopback unless it is told not to, and of two rules the later one wins.
    bypass = ",".join(["<-loopback>", *direct])
    return {"proxyServer": f"http://127.0.0.1:{environment.proxy_port}", "proxyBypassList": bypass}
