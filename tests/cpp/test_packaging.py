import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_has_every_header_and_source(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
    files = {
        file.relative_to(ROOT).as_posix() for suffix in ("h", "cpp") for file in ROOT.glob(f"tilescope/**/*.{suffix}")
    }
    assert "tilescope/cpp/include/host/host.h" in files
    assert files <= packed
