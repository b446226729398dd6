"""What a login leaves in the browser reaches the flows that need it, also from a file of Playwright's."""

import json

from tests.support.agent import cli, text
from tests.support.corpus import write_page

KEEPING = """<button id=keep>Keep</button><button id=tell>Tell</button><script>
const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
function opened() {
  const request = indexedDB.open("vault", 3);
  request.onupgradeneeded = () => request.result.createObjectStore("users").createIndex("byName", "name");
  return done(request);
}
keep.onclick = async () => {
  const user = { name: "ada", since: new Date(0), key: new Uint8Array([7, 9]), tags: new Set(["x"]), none: undefined };
  const change = (await opened()).transaction("users", "readwrite");
  change.objectStore("users").put(Object.assign(user, { self: user }), ["user", 1]);
  change.oncomplete = () => ((localStorage.theme = "dark"), (document.cookie = "seen=1; path=/"), say("Kept"));
};
tell.onclick = async () => {
  const users = (await opened()).transaction("users").objectStore("users");
  const [user, key] = await Promise.all([done(users.index("byName").get("ada")), done(users.index("byName").getKey("ada"))]);
  say(user ? [key, user.since.getTime(), user.key[1], ...user.self.tags, "none" in user, localStorage.theme, document.cookie].join(" ") : "Nobody");
};
</script>"""
KEPT = "user,1 0 9 x true dark seen=1"


def write_flow(root, name, button, shown, **more):
    step = {"tool": "reticle_act_and_wait", "anchor": {"kind": "text", "value": button}, "action": "click"}
    flow = {"version": 1, "name": name, "createdAt": 0, "startPath": write_page(root, KEEPING), **more}
    (root / ".reticle" / "flows").mkdir(parents=True, exist_ok=True)
    (root / ".reticle" / "flows" / f"{name}.json").write_text(
        json.dumps(flow | {"steps": [step | {"expect": text(shown)}]})
    )


def test_a_flow_begins_with_the_storage_of_the_one_that_it_needs_and_no_other(root, pages):
    write_flow(root, "keep", "Keep", "Kept")
    write_flow(root, "needing", "Tell", KEPT, needs=["keep"])
    write_flow(root, "stranger", "Tell", "Nobody")
    run = cli(root, "verify", pages)
    assert "3 of 3 flows passed" in run.stdout, run.stdout + run.stderr


def test_a_storage_state_of_playwrights_is_read_whole(root, pages, peer, tmp_path):
    peer.goto(pages + write_page(root, KEEPING))
    peer.click("#keep")
    peer.get_by_text("Kept").wait_for()
    peer.context.storage_state(path=tmp_path / "state.json", indexed_db=True)
    write_flow(root, "given", "Tell", KEPT, labels=["given"])
    run = cli(root, "verify", pages, "--select", "given", "--storage-state", tmp_path / "state.json")
    assert "1 of 1 flows passed" in run.stdout, run.stdout + run.stderr
