"""Chromium's command line: nothing of its own accord, and nothing that makes two runs differ."""

# Port 1 is one that Chromium refuses to dial. A page may still call these services itself, as for a Google login.
_NOWHERE = "https://localhost:1/"
_NO_CALLS_HOME = (
    f"--autofill-server-url={_NOWHERE}", f"--gaia-url={_NOWHERE}", f"--component-updater=url-source={_NOWHERE}",
    "--disable-background-networking", "--disable-breakpad", "--disable-component-update", "--disable-edgeupdater",
    "--disable-field-trial-config", "--disable-quic", "--disable-sync", "--disable-updater-scheduler",
    "--metrics-recording-only", "--no-service-autorun", "--enable-features=SkipListAccountsWithoutGaiaCookies",
)  # fmt: skip
_NO_QUESTIONS = (
    "--disable-hang-monitor", "--disable-infobars", "--disable-popup-blocking", "--disable-prompt-on-repost",
    "--disable-search-engine-choice-screen", "--no-default-browser-check", "--no-first-run", "--no-startup-window",
    "--password-store=basic", "--use-mock-keychain",
)  # fmt: skip
_NO_EXTRAS = (
    "--disable-component-extensions-with-background-pages", "--disable-default-apps", "--disable-extensions",
    "--disable-stack-profiler", "--optimization-guide-performance-class=8",
)  # fmt: skip
_EVERY_TAB_AS_IF_IN_FRONT = (
    "--allow-pre-commit-input", "--disable-back-forward-cache", "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows", "--disable-ipc-flooding-protection", "--disable-renderer-backgrounding",
)  # fmt: skip
_ALIKE_ON_EVERY_MACHINE = ("--disable-dev-shm-usage", "--enable-unsafe-swiftshader", "--force-color-profile=srgb")
# On Windows a browser that starts itself again loses its pipes.
_NO_RELAUNCH = ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
_A_MOUSE = "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"
_HEADLESS = ("--headless", "--hide-scrollbars", "--mute-audio", _A_MOUSE)
# RenderDocument stays on, though it costs a quarter of a page load: without it a tab stops drawing after some pages.
_FEATURES_OFF = (
    "AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "LensOverlay", "MediaRouter",
    "NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView", "TcpPortRandomizationWin", "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion", "msForceBrowserSignIn",
    # The address bar's popups, which it loads for each new window, and the menus that it loads ahead.
    "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI",
)  # fmt: skip
FEATURES = f"--disable-features={','.join(_FEATURES_OFF)}"
VIEWPORT = (1280, 720)


def window_for(width: int, height: int) -> tuple[int, int]:
    """With room for its bars and borders."""
    return width + 16, height + 90


def switches(host_port: int, *, headed: bool) -> list[str]:
    return [
        *_NO_CALLS_HOME, *_NO_QUESTIONS, *_NO_EXTRAS, *_EVERY_TAB_AS_IF_IN_FRONT, *_ALIKE_ON_EVERY_MACHINE,
        *_NO_RELAUNCH, *(() if headed else _HEADLESS), FEATURES, "--window-size={},{}".format(*window_for(*VIEWPORT)),
        # A worker that we serve counts as public, and would need the local-network permission to reach the host.
        # Exempting the host's port instead leaves the app's own permissions as they are.
        f"--ip-address-space-overrides=127.0.0.1:{host_port}=public",
    ]  # fmt: skip
