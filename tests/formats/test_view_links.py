"""A link's view: whatever cannot be used gets a message."""

from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

CASE = "op=prelu&x=4,8,5,6&"


def warnings(page, query):
    app = AppTest.from_string(f"import app; app.show({page!r})", default_timeout=60)
    app.query_params.update(dict(parse_qsl(query)))
    app.run()
    assert not app.exception and not app.error
    return " ".join(warning.value.replace("\\", "") for warning in app.warning)


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ("view.zoom=900,999,0,4", "is outside this map"),
        ("view.window=0,4,900,999", "is outside this map"),
        ("view.zoom=3,1,3,1", "Give the first row"),
        ("view.axes=2by3&view.slice=one", "Give 2 whole numbers, for N, C."),
        ("view.slice=0", "no slice to choose"),
        ("view.tab=Step&view.from=-1&view.element=one", "has no position -1. Element: 'one' cannot be read. y has"),
        ("view.colour=red", "'view.colour' is not a setting"),
    ],
)
def test_a_bad_view_is_explained(view, message):
    assert message in warnings("explore", CASE + view)


def test_a_good_view_is_not():
    assert not warnings("explore", CASE + "view.zoom=0,4,2,2^63&view.window=0,2,0,1")


def test_a_lesson_names_a_control_that_it_lacks():
    assert "'set.colour' is not a setting" in warnings("learn", "set.colour=red")
