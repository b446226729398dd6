"""Spares Chromium the address bar's popups, which it loads for each new window though nobody sees them."""

from functools import cache
from importlib.metadata import version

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
