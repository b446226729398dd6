"""Switches off what Chromium does of its own accord."""

from functools import cache
from importlib.metadata import version

# Port 1 is one that Chromium refuses to dial. A page may still call these services itself, as for a Google login.
_NOWHERE = "https://localhost:1/"
NO_CALLS_HOME = (
    f"--autofill-server-url={_NOWHERE}",
    f"--gaia-url={_NOWHERE}",
    f"--component-updater=url-source={_NOWHERE}",
)
# The address bar's popups, which it loads for each new window though nobody sees them.
_UNSEEN = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup")
# Chromium reads only the last `--disable-features`, so ours must repeat Playwright's. Another release may have more.
_KNOWN_RELEASE = "1.66."
_PLAYWRIGHTS = (
    "AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "LensOverlay", "MediaRouter",
    "NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView", "TcpPortRandomizationWin", "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion", "msForceBrowserSignIn",
)  # fmt: skip


@cache
def is_known_playwright() -> bool:
    return version("playwright").startswith(_KNOWN_RELEASE)


def headless_flags() -> list[str]:
    if not is_known_playwright():
        return []
    return [f"--disable-features={','.join(_PLAYWRIGHTS + _UNSEEN)}"]
