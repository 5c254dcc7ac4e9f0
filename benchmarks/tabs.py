"""Forty tabs on cases near the simulation limit: the server's memory, and how long a light tab waits meanwhile.

Each tab is a WebSocket to a server that this starts on loopback, since forty real ones would measure the browser.
"""

import asyncio
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.browser import driver
from benchmarks.measure import table

_TABS, _MOST_SECONDS = 40, 720
_HEAVY = (
    "op=round&x={n}",
    "op=minimum&x1={n}&x2={n}",
    "op=prelu&dtype=float16&x=4,16,{rows}",
    "op=fill&dims={n}",
)


@dataclass
class _Tab:
    query: str
    received: bytearray = field(default_factory=bytearray)
    drawn: asyncio.Event = field(default_factory=asyncio.Event)

    async def visit(self, url: str, stay: bool) -> None:
        address = url.replace("http", "ws") + "/_stcore/stream"
        async with connect(address, max_size=None, ping_interval=None, open_timeout=120, proxy=None) as socket:
            opening = BackMsg()
            opening.rerun_script.query_string = self.query
            await socket.send(opening.SerializeToString())
            while stay or not self.drawn.is_set():
                self.received += (sent := await socket.recv(decode=False))
                message = ForwardMsg.FromString(sent)
                if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                    self.drawn.set()


async def _light_seconds(url: str, number: int) -> float:
    start = time.monotonic()
    await _Tab(f"op=round&x={5000 + number}").visit(url, stay=False)
    return time.monotonic() - start


def _gigabytes(pid: int, field: str) -> str:
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(field))
    return f"{int(line.split()[1]) * 1024 / 1e9:.2f} GB"


async def _crowd(url: str, pid: int) -> list[tuple[str, str]]:
    await _light_seconds(url, 0)
    alone, start = await _light_seconds(url, 1), time.monotonic()
    queries = [_HEAVY[tab % len(_HEAVY)].format(n=2**26 - 64 * tab, rows=2**20 - tab) for tab in range(_TABS)]
    tabs = [*map(_Tab, queries)]
    visits = [asyncio.create_task(tab.visit(url, stay=True)) for tab in tabs]
    waits: list[float] = []
    while not all(tab.drawn.is_set() for tab in tabs) and time.monotonic() < start + _MOST_SECONDS:
        await asyncio.sleep(3)
        waits.append(await _light_seconds(url, 2 + len(waits)))
    pages = [tab.received for tab in tabs]
    rows = [
        ("Heavy tabs that got their output", f"{sum(b'Download y.npy' in page for page in pages)} of {_TABS}"),
        ("Tabs that lost their connection", str(sum(visit.done() for visit in visits))),
        (f"Time until the last, or at most {_MOST_SECONDS} s", f"{time.monotonic() - start:.0f} s"),
        ("Heavy tabs that were told to wait", str(sum(b"Waiting for" in page for page in pages))),
        ("Server memory: peak, then kept", f"{_gigabytes(pid, 'VmHWM')}, {_gigabytes(pid, 'VmRSS')}"),
        ("A light tab: alone; median and worst meanwhile", f"{alone:.1f} s; {median(waits):.1f} s, {max(waits):.1f} s"),
    ]
    for visit in visits:
        visit.cancel()
    await asyncio.gather(*visits, return_exceptions=True)
    return rows


def report() -> list[str]:
    with tempfile.TemporaryDirectory() as folder, driver().serving(Path(folder)) as url:
        crowd = _crowd(url, int((Path(folder) / "server.pid").read_text()))
        return table(("Forty tabs", "Measured"), asyncio.run(asyncio.wait_for(crowd, _MOST_SECONDS + 120)))
