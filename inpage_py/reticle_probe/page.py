"""Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit."""

from typing import Any, Unpack

from reticle_probe.asking import Steps, ask
from reticle_probe.protocol import (
    AdoptArguments,
    Aim,
    AimArguments,
    AtArguments,
    BarArguments,
    BeginArguments,
    Candidate,
    CaptureArguments,
    Captured,
    Chooser,
    ClockArguments,
    ControlState,
    EndArguments,
    Ending,
    GestureArguments,
    ManyArguments,
    NavigateArguments,
    One,
    Origin,
    PathStep,
    PictureArguments,
    RawPicture,
    RecaptureArguments,
    Recaptured,
    Regions,
    RunningAnimation,
    Scoped,
    ScrollArguments,
    SearchArguments,
    SelectorArguments,
    SightArguments,
    StateArguments,
    States,
    Status,
    StatusArguments,
    StorageArguments,
    StoreSearch,
    VisibilitySample,
    Whereabouts,
    Writings,
)


def status(**args: Unpack[StatusArguments]) -> Steps[Status]:
    return ask("status", args)


def whereabouts() -> Steps[Whereabouts]:
    return ask("whereabouts", {})


def search(**args: Unpack[SearchArguments]) -> Steps[Captured]:
    return ask("search", args)


def capture_page(**args: Unpack[CaptureArguments]) -> Steps[Captured]:
    return ask("capturePage", args)


def recapture_page(**args: Unpack[RecaptureArguments]) -> Steps[Recaptured]:
    return ask("recapturePage", args)


def unread_regions(**args: Unpack[Scoped]) -> Steps[Regions]:
    return ask("unreadRegions", args)


def visible_text(**args: Unpack[Scoped]) -> Steps[str]:
    return ask("visibleText", args)


def sample_text() -> Steps[str]:
    return ask("sampleText", {})


def exists(**args: Unpack[SelectorArguments]) -> Steps[bool]:
    return ask("exists", args)


def looks(**args: Unpack[One]) -> Steps[dict[str, Any]]:
    return ask("looks", args)


def path(**args: Unpack[One]) -> Steps[list[PathStep]]:
    return ask("path", args)


def focused() -> Steps[int | None]:
    return ask("focused", {})


def aim(**args: Unpack[AimArguments]) -> Steps[Aim | None]:
    return ask("aim", args)


def is_at(**args: Unpack[AtArguments]) -> Steps[bool]:
    return ask("isAt", args)


def sight(**args: Unpack[SightArguments]) -> Steps[list[list[VisibilitySample]]]:
    return ask("sight", args)


def writings() -> Steps[Writings]:
    return ask("writings", {})


def picture(**args: Unpack[PictureArguments]) -> Steps[RawPicture]:
    return ask("picture", args)


def show_recorder(**args: Unpack[BarArguments]) -> Steps[None]:
    return ask("showRecorder", args)


def secret_values() -> Steps[list[str]]:
    return ask("secretValues", {})


def file_chooser() -> Steps[Chooser | None]:
    return ask("fileChooser", {})


def identify(**args: Unpack[ManyArguments]) -> Steps[list[Origin]]:
    return ask("identify", args)


def read_component(**args: Unpack[One]) -> Steps[dict[str, Any]]:
    return ask("readComponent", args)


def scroll_list(**args: Unpack[ScrollArguments]) -> Steps[bool]:
    return ask("scrollList", args)


def begin_action(**args: Unpack[BeginArguments]) -> Steps[ControlState]:
    return ask("beginAction", args)


def gesture(**args: Unpack[GestureArguments]) -> Steps[bool | None]:
    return ask("gesture", args)


def end_action(**args: Unpack[EndArguments]) -> Steps[Ending]:
    return ask("endAction", args)


def await_frame() -> Steps[bool]:
    return ask("awaitFrame", {})


def navigate(**args: Unpack[NavigateArguments]) -> Steps[None]:
    return ask("navigate", args)


def store_candidates(**args: Unpack[StoreSearch]) -> Steps[list[Candidate]]:
    return ask("storeCandidates", args)


def adopt_stores(**args: Unpack[AdoptArguments]) -> Steps[None]:
    return ask("adoptStores", args)


def read_state(**args: Unpack[StateArguments]) -> Steps[States]:
    return ask("readState", args)


def read_storage(**args: Unpack[StorageArguments]) -> Steps[dict[str, str]]:
    return ask("readStorage", args)


def read_capabilities() -> Steps[Any]:
    return ask("readCapabilities", {})


def list_animations() -> Steps[list[RunningAnimation]]:
    return ask("listAnimations", {})


def set_clock(**args: Unpack[ClockArguments]) -> Steps[dict[str, Any]]:
    return ask("setClock", args)


def loaded_scripts() -> Steps[list[str]]:
    return ask("loadedScripts", {})
