from tests.apps.corpus import awkward, bugs_of_the_page, bugs_of_the_wire, detours

ALL = [*bugs_of_the_wire.CASES, *bugs_of_the_page.CASES, *detours.CASES, *awkward.CASES]
CASES = {case.name: case for case in ALL}
assert len(CASES) == len(ALL)
