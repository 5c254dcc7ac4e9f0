"""Forty tabs on cases near the simulation limit: the server's memory, and how long a light tab waits meanwhile.

Each tab is a WebSocket to a server that this starts on loopback, since forty real ones would measure the browser.
"""

import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.browser import driver
from benchmarks.measure import table

_TABS, _MOST_SECONDS = 40, 900
_HEAVY = (
    "op=round&x={n}",
    "op=minimum&x1={n}&x2={n}",
    "op=prelu&dtype=float16&x=4,16,{rows}",
    "op=fill&dims={n}",
)


async def _visit(url: str, query: str, closing: asyncio.Event, seen: asyncio.Queue[bytes]) -> None:
    """Puts all that the page was sent into `seen` once it is drawn, and stays open."""
    address = url.replace("http", "ws") + "/_stcore/stream"
    async with connect(address, max_size=None, ping_interval=None, open_timeout=120, proxy=None) as socket:
        opening = BackMsg()
        opening.rerun_script.query_string = query
        await socket.send(opening.SerializeToString())
        received = []
        while True:
            received.append(await socket.recv(decode=False))
            message = ForwardMsg.FromString(received[-1])
            if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                break
        seen.put_nowait(b"".join(received))
        await closing.wait()


async def _light_seconds(url: str, number: int) -> float:
    start, closing = time.monotonic(), asyncio.Event()
    closing.set()
    await _visit(url, f"op=round&x={5000 + number}", closing, asyncio.Queue())
    return time.monotonic() - start


def _gigabytes(pid: int, field: str) -> str:
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(field))
    return f"{int(line.split()[1]) * 1024 / 1e9:.2f} GB"


async def _crowd(url: str, pid: int) -> list[tuple[str, str]]:
    await _light_seconds(url, 0)
    alone, start = await _light_seconds(url, 1), time.monotonic()
    closing, seen = asyncio.Event(), asyncio.Queue[bytes]()
    queries = [_HEAVY[tab % len(_HEAVY)].format(n=2**26 - 64 * tab, rows=2**20 - tab) for tab in range(_TABS)]
    tabs = [asyncio.create_task(_visit(url, query, closing, seen)) for query in queries]
    waits: list[float] = []
    while seen.qsize() < _TABS and time.monotonic() < start + _MOST_SECONDS:
        await asyncio.sleep(3)
        waits.append(await _light_seconds(url, 2 + len(waits)))
    pages = [seen.get_nowait() for _ in range(seen.qsize())]
    rows = [
        ("Heavy tabs that got their output", f"{sum(b'Download y.npy' in page for page in pages)} of {_TABS}"),
        ("Time until the last", f"{time.monotonic() - start:.0f} s"),
        ("Heavy tabs that were told to wait", str(sum(b"Waiting for" in page for page in pages))),
        ("Server memory: peak, then kept", f"{_gigabytes(pid, 'VmHWM')}, {_gigabytes(pid, 'VmRSS')}"),
        ("A light tab: alone; median and worst meanwhile", f"{alone:.1f} s; {median(waits):.1f} s, {max(waits):.1f} s"),
    ]
    for tab in tabs:
        tab.cancel()
    await asyncio.gather(*tabs, return_exceptions=True)
    return rows


def report() -> list[str]:
    with tempfile.TemporaryDirectory() as folder, driver().serving(Path(folder)) as url:
        crowd = _crowd(url, int((Path(folder) / "server.pid").read_text()))
        return table(("Forty tabs", "Measured"), asyncio.run(asyncio.wait_for(crowd, _MOST_SECONDS + 120)))
