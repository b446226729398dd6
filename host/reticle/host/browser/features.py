"""Spares Chromium the address bar's popups, which it loads for each new window though nobody sees them."""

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


def headless_flags() -> list[str]:
    if not version("playwright").startswith(_KNOWN_RELEASE):
        return []
    return [f"--disable-features={','.join(_PLAYWRIGHTS + _UNSEEN)}"]
