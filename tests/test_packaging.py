"""pagerush as a user installs it: outside the checkout, with only its own dependencies."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import strip

CHECKOUT = Path(__file__).resolve().parents[1]

pytestmark = pytest.mark.slow


def run(*command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(folder):
    # By way of a source distribution, so that a file which that leaves out fails the build.
    run(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT, folder=folder)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_fresh_installation_converts_a_page(source, tmp_path):
    requirement, programs = source(tmp_path), tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    run(programs / "pip", "install", "--no-compile", requirement, folder=tmp_path)

    installed = run(programs / "pip", "freeze", folder=tmp_path)
    assert "pagerush" in installed and "torch" not in installed and "transformers" not in installed
    find_sample = "from pagerush.samples import SAMPLES; print(SAMPLES['scan'].path)"
    sample = Path(run(programs / "python", "-c", find_sample, folder=tmp_path).strip())
    assert sample.is_relative_to(tmp_path) and sample.is_file()

    (tmp_path / "strip.pdf").write_bytes(strip.PDF)
    for way in ("text", "model"):
        assert strip.TEXT in run(programs / "pagerush", "convert", "strip.pdf", "--read", way, folder=tmp_path)
