"""The one state of a page is its address. Widgets show it and change it, and keep nothing of their own.

A case's parameters have plain names. A page's own have a prefix, such as `view.core` or `sweep.x`.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.parts.frame import explained, plain
from tilescope.base import parse, words
from tilescope.base.errors import Rejected
from tilescope.base.translation import language, tr

Params = list[tuple[str, str]]
_T = TypeVar("_T")
_MOST_LAG = 8  # addresses that the browser may be behind


@dataclass
class _Session:
    page: str = ""
    addresses: dict[str, Params] = field(default_factory=dict)  # of each page, as it was left
    recent: list[Params] = field(default_factory=list)
    resumed: bool = False
    subjects: dict[tuple[str, str], Hashable] = field(default_factory=dict)
    widgets: dict[str, tuple[str, Any]] = field(default_factory=dict)  # the key and first value, for each name
    widgets_made: int = 0
    touched: set[str] = field(default_factory=set)


def _session() -> _Session:
    session: _Session = st.session_state.setdefault("binder", _Session())
    return session


def begin(page: str) -> None:
    """Start a run. After a link, Back or a change of page the browser's address holds; otherwise it may lag ours."""
    session, given = _session(), _in_browser()
    context = get_script_run_ctx()
    went_back = bool(context and context.is_history_navigation)  # Streamlit has no public way to ask
    if went_back or page != session.page or sorted(given) not in session.recent:
        session.resumed = not given and not went_back
        if not session.resumed:
            session.addresses[page] = given
            session.subjects = {key: subject for key, subject in session.subjects.items() if key[0] != page}
        session.page, session.recent, session.widgets = page, [sorted(given)], {}
    _keep(session.addresses.get(page, []))


def resumed() -> bool:
    """True once, when the page was opened with no address, and so stands as it was left."""
    session = _session()
    was, session.resumed = session.resumed, False
    return was


def moved(name: str, subject: Hashable) -> bool:
    """Whether the user has just changed a subject that settings depend on. A link or Back brings its own settings."""
    session = _session()
    before = session.subjects.get((session.page, name), subject)
    session.subjects[session.page, name] = subject
    return before != subject


def go(page: str, params: Iterable[tuple[str, str]] = ()) -> None:
    st.switch_page(st.session_state["pages"][page], query_params=list(params))


def bind(name: str, value: object, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """The `key` and `on_change` for a widget that is also given `value` as its default.

    A widget that holds something else is replaced, not set: until the browser hears of a new value it goes on
    sending the old one, which would pass for a change by the user.
    """
    session = _session()
    key, _ = session.widgets.get(name, (f"{name}-0", None))
    if key not in st.session_state or st.session_state[key] != value:
        if key in session.touched:
            st.session_state[key] = value  # it only tidies what was typed, and the box keeps the cursor
        else:
            session.widgets_made += 1
            key = f"{name}-{session.widgets_made}"
            session.widgets[name] = key, value
    session.touched.discard(key)

    def changed() -> None:
        if key in st.session_state:  # not so for a change that arrives after the widget has gone
            _session().touched.add(key)
            with explained():
                on_change(st.session_state[key])

    return {"key": key, "on_change": changed}


def text_box(name: str, label: str, value: str, on_change: Callable[[str], object], **look: Any) -> None:
    st.text_input(label, value, autocomplete="off", **bind(name, value, on_change), **look)


def picker(
    name: str,
    label: str,
    options: Mapping[str, str],
    value: str | None,
    on_change: Callable[[str], object],
    widget: Callable[..., Any] = st.selectbox,
    **look: Any,
) -> None:
    """`options` maps values to labels. The widget is a select box, radio buttons or a segmented control."""
    value = value if value in options else None
    if widget == st.segmented_control:
        look |= {"default": value, "required": True}
    else:
        look["index"] = None if value is None else list(options).index(value)
    # Other labels make another widget, since the browser holds the label and not the value.
    bound = bind(f"{name}-{hash(tuple(options.items())):x}", value, lambda new: new is None or on_change(new))
    widget(label, list(options), format_func=lambda option: options.get(option, option), **bound, **look)


class Section:
    """The parameters under one prefix, named without it. With no prefix, the case's."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix

    @property
    def params(self) -> Params:
        return [(name.removeprefix(self.prefix), value) for name, value in _address() if self._holds(name)]

    def get(self, name: str, default: str = "") -> str:
        return dict(self.params).get(name, default)

    def __getitem__(self, name: str) -> str:
        return self.get(name).strip()

    def replace(self, params: Iterable[tuple[str, str]]) -> None:
        mine = [(self.prefix + name, value) for name, value in params]
        others = [(name, value) for name, value in _address() if not self._holds(name)]
        _keep(others + mine if self.prefix else mine + others)

    def change(self, **values: object) -> None:
        """None, or empty text, takes a parameter out."""
        texts = dict(self.params) | {name: "" if new is None else parse.as_text(new) for name, new in values.items()}
        self.replace((name, text) for name, text in texts.items() if text)

    def read(self, name: str, reader: Callable[[str], _T], default: _T) -> _T:
        """A value that cannot be read gets a message, and the default for now."""
        try:
            return reader(self[name]) if self[name] else default
        except Rejected as error:
            st.warning(plain(f"{name.title()}: {tr(str(error))}"))
            return default

    def one_of(self, name: str, options: Collection[str], default: str | None = None) -> str:
        """A value that is not among the options gives way to the default, or the first, with a warning."""
        default = next(iter(options)) if default is None else default
        known = {option.lower(): option for option in options}
        if self[name] and self[name].lower() not in known:
            given, takes = words.quoted(self[name]), words.listed(filter(None, options), "or")
            named = {"name": name, "given": given, "takes": takes, "default": default or tr("the default")}
            st.warning(plain(tr("The link sets {name} to {given}, not {takes}. Showing {default}.", **named)))
        return known.get(self[name].lower(), default) if self[name] else default

    def warn_of_unknown(self, known: Collection[str]) -> None:
        for name in dict(self.params):
            if name not in known:
                st.warning(
                    plain(tr("The link's {name} is not a setting of this page.", name=words.quoted(self.prefix + name)))
                )

    def text(self, name: str, label: str, default: str = "", **look: Any) -> str:
        """A text box. `look` goes to Streamlit: help, placeholder, width and so on."""
        text_box(self.prefix + name, label, self.get(name, default), self._setter(name), **look)
        return self.get(name, default).strip()

    def choice(
        self,
        name: str,
        label: str,
        options: Mapping[str, str] | Sequence[str],
        default: str | None = None,
        clears: Sequence[str] = (),
        **look: Any,
    ) -> str:
        """A `picker`. A change takes out the parameters that it `clears`."""
        labels = options if isinstance(options, Mapping) else {option: option for option in options}
        value = self.one_of(name, labels, default)
        picker(self.prefix + name, label, labels, value, self._setter(name, clears), **look)
        return value

    def tabs(self, name: str, names: Sequence[str]) -> tuple[str, DeltaGenerator]:
        """The open tab's English name, and its place."""
        chosen, labels, widget = self.one_of(name, names), [*map(tr, names)], f"{self.prefix}{name}-{language()}"
        place, keep = names.index(chosen), self._setter(name)
        bound = bind(widget, labels[place], lambda label: keep(names[labels.index(label)]))
        # Tabs with another default would be another widget, which the keyboard's focus would not follow.
        _, first = _session().widgets[widget]
        return chosen, st.tabs(labels, default=first, **bound)[place]

    def _setter(self, name: str, clears: Sequence[str] = ()) -> Callable[[object], None]:
        return lambda value: self.change(**dict.fromkeys(clears), **{name: value})

    def _holds(self, name: str) -> bool:
        return name.startswith(self.prefix) if self.prefix else "." not in name


def _address() -> Params:
    session = _session()
    return session.addresses.get(session.page, [])


def _in_browser() -> Params:
    return [(name, value) for name in st.query_params for value in st.query_params.get_all(name)]


def _keep(params: Params) -> None:
    session = _session()
    session.addresses[session.page] = params
    if sorted(params) != sorted(_in_browser()):
        session.recent = [*session.recent[-_MOST_LAG:], sorted(params)]
        grouped: dict[str, list[str]] = {}
        for name, value in params:
            grouped.setdefault(name, []).append(value)
        st.query_params.from_dict(grouped)
