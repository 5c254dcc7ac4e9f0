import copy
import pickle
from string import Formatter

import messages
import pytest

from tilescope.base import words
from tilescope.base.errors import BadInput
from tilescope.base.translation import CATALOGUES, LANGUAGES, phrase, speaking, tr

every_catalogue = pytest.mark.parametrize("path", [CATALOGUES / f"{name}.po" for name in LANGUAGES if name != "en"])


def names_in(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name}


@every_catalogue
def test_every_message_is_translated_and_none_is_dead(path):
    translated = {message for message, text in messages.catalogue(path).items() if text}
    assert translated == messages.needed(), "Run `python tests/messages.py`, and fill in each empty msgstr."


@every_catalogue
def test_a_translation_has_the_values_of_its_message(path):
    differing = [message for message, text in messages.catalogue(path).items() if names_in(text) != names_in(message)]
    assert differing == []


def test_a_phrase_is_english_until_it_is_translated():
    with speaking("zh"):
        made = words.listed([words.span(0, 2000), "none", words.large(3 * 10**7)], "or")
        assert made == "0 to 1,999, none or 30.0 million"
        kept = [made, copy.deepcopy(made), pickle.loads(pickle.dumps(made)), str(BadInput(made))]
        assert {tr(one) for one in kept} == {"0 至 1,999、none 或 30.0 百万"}
    assert tr(made) == made


def test_what_a_catalogue_lacks_stays_as_it_is():
    with speaking("zh"):
        assert tr("A teacher's {own} words") == "A teacher's {own} words"
        assert tr(phrase("{n} of a user's", n="{x}")) == "{x} of a user's"
