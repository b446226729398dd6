"""Files as people save and edit them."""

import copy
import json

from hypothesis import strategies as st

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["kind", "of", "a"]), inner),
)
SAVED_AS = {
    "clean": lambda text: text.encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF and blank lines": lambda text: f"\n{text}\n\n".replace("\n", "\r\n").encode(),
}


def places_in(value, path=()):
    yield path
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from places_in(item, (*path, key))


def mutated(original):
    def put(path, value):
        whole = holder = copy.deepcopy(original)
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = value
        return json.dumps(whole).encode()

    return st.builds(put, st.sampled_from(list(places_in(original))[1:]), JSON)
