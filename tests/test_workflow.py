"""The GitHub workflow, as far as it can be checked without running it."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
WORKFLOW = CHECKOUT / ".github/workflows/wheels.yml"
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_finds_nothing():
    result = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_every_system_tests_the_wheel_of_the_oldest_python():
    [job] = pytest.importorskip("yaml").safe_load(WORKFLOW.read_bytes())["jobs"].values()
    assert {runner.split("-")[0] for runner in job["strategy"]["matrix"]["runner"]} == {"ubuntu", "macos", "windows"}
    [python] = [step["with"]["python-version"] for step in job["steps"] if "setup-python" in step.get("uses", "")]
    assert PROJECT["project"]["requires-python"] == f">={python}"
    everywhere = "\n".join(step.get("run", "") for step in job["steps"] if "if" not in step)
    assert re.search(rf'cibuildwheel.*-cp{python.replace(".", "")}-.*pytest -m "not slow"', everywhere, re.DOTALL)


def test_the_files_that_check_each_wheel_exist():
    files = re.findall(r"\{project\}/(\S+)", PROJECT["tool"]["cibuildwheel"]["test-command"])
    assert files and all((CHECKOUT / file).is_file() for file in files)
