import gc
import re
import weakref

from reticle.host.browser.features import headless_flags
from reticle.host.browser.forgetting import KEPT, forget_old_requests


def test_our_flag_keeps_every_feature_that_playwright_disables(peer):
    command = peer.context.browser.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"]
    theirs = re.search(r"--disable-features=(\S+)", command)[1].split(",")
    (ours,) = headless_flags()
    assert len(theirs) > 5 and set(theirs) < set(ours.partition("=")[2].split(","))


def test_old_requests_are_freed_and_the_page_still_works(peer, pages):
    page, requests = peer.context.browser.new_page(), []
    page.goto(f"{pages}/landing")
    known = page._impl_obj._connection._objects
    forget_old_requests(page)
    page.on("request", lambda request: requests.append(weakref.ref(request._impl_obj)))
    page.on("response", lambda _response: None)
    page.evaluate(f"async () => {{ for (let n = 0; n < {KEPT}; n++) await (await fetch('/api/a?to=/api/b')).text() }}")
    page.goto(f"{pages}/landing")
    gc.collect()
    assert (len(requests), sum(bool(each()) for each in requests) <= KEPT + 2) == (2 * KEPT + 1, True)
    page.context.close()
    assert not [each for each in known.values() if type(each).__name__ == "_Forgotten"]
