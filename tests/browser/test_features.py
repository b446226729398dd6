import re

from reticle.host.browser.features import headless_flags


def test_our_flag_keeps_every_feature_that_playwright_disables(peer):
    command = peer.context.browser.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"]
    theirs = re.search(r"--disable-features=(\S+)", command)[1].split(",")
    (ours,) = headless_flags()
    assert len(theirs) > 5 and set(theirs) < set(ours.partition("=")[2].split(","))
