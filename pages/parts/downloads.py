"""Buttons that download a table as CSV, and cases as JSON Lines. The file is made only when it is asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import streamlit as st

from tilescope.formats.tables import to_csv, to_jsonl


def table(label: str, name: str, rows: Callable[[], Sequence[Mapping[str, object]]]) -> None:
    # The byte-order mark makes Excel read the arrows and units as UTF-8.
    st.download_button(label, lambda: to_csv(rows()).encode("utf-8-sig"), f"{name}.csv", "text/csv", on_click="ignore")


def cases(label: str, name: str, records: Callable[[], Iterable[Mapping[str, object]]]) -> None:
    st.download_button(label, lambda: to_jsonl(records()), f"{name}.jsonl", "application/jsonl", on_click="ignore")
