"""A case while it is being typed."""

from urllib.parse import parse_qsl

from pages.explore_tabs.preview import preview
from tilescope import figures, plan
from tilescope.figures.wire import to_json
from tilescope.formats.drafts import Draft


def draft(query):
    return Draft.of(parse_qsl(query))


def test_a_mistake_leaves_the_other_fields_their_defaults():
    shown = draft("op=round&x=oops&dtype=half").shown
    assert [shown[name] for name in ("x", "dtype", "decimals", "cores")] == ["oops", "float16", "0", "64"]


def test_fewer_cores_do_not_move_a_case_to_another_family_of_chips():
    moved = draft("op=round&x=9").with_values({"soc": "910B2"})
    assert Draft.of(moved.tidied).with_values({"cores": "47"}).chip.name == "910B2"


def test_a_sliders_preview_is_the_figure_that_its_release_gives():
    address = parse_qsl("op=round&x=1000000&cores=64&view.core=60&view.tile=0")
    released = plan({"op": "round", "inputs": {"x": [1000000]}, "cores": 7})
    wanted = figures.per_tile(released, selected=(6, 0), height=330)
    assert preview(address, "cores", "7")["figures"]["per_tile"] == to_json(wanted)
    refused = preview(address, "ub_bytes", "many")
    assert not refused["figures"] and "many" in refused["sentence"]
