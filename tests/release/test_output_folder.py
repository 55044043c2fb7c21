"""An output folder that the release wrote, with the real granite-docling, from three of the bundled pages:

pagerush convert in -o out --format md --format json
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from pagerush.samples import SAMPLES

INPUTS = ("code", "figure", "report")  # a stored page is found by its file's bytes, so these must not be made anew
REPOSITORY, COMMIT = "models--ibm-granite--granite-docling-258M", "cfc93c2fafd4b19bc7ea2f4206d4579d0ab9de6a"


@pytest.fixture
def out(release, tmp_path):
    (tmp_path / "in").mkdir()
    for name in INPUTS:
        shutil.copy(SAMPLES[name].path, tmp_path / "in")
    return shutil.copytree(release / "out", tmp_path / "out")


@pytest.fixture
def convert(tiny_checkpoint, tmp_path):
    """Runs the command offline, with a hub cache that holds that commit's name and no weights: no page can be read."""
    repository = tmp_path / "hub" / REPOSITORY
    shutil.copytree(tiny_checkpoint, repository / "snapshots" / COMMIT, ignore=shutil.ignore_patterns("*.safetensors"))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "pagerush", "convert", "in", "-o", "out", "--format", "md", "--format", "json"]
    return lambda: subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)


def assert_holds(now, released, path):
    """Fields may have been added."""
    if isinstance(released, dict):
        for name, value in released.items():
            assert_holds(now[name], value, f"{path}.{name}")
    elif isinstance(released, list):
        assert len(now) == len(released), path
        for index, value in enumerate(released):
            assert_holds(now[index], value, f"{path}[{index}]")
    elif path.endswith("markdown"):  # its markup may improve
        assert re.findall(r"\w+", now) == re.findall(r"\w+", released), path
    elif path.endswith(".source"):
        assert now.replace(os.sep, "/") == released, path
    else:
        assert now == released, path


@pytest.mark.parametrize("results", ["kept", "deleted"])
def test_no_page_is_read_again_and_the_results_are_whole(release, out, convert, results):
    if results == "deleted":
        shutil.rmtree(out / "figure_figures")
        for path in [*out.glob("*.md"), *out.glob("*.json")]:
            path.unlink()

    run = convert()

    assert run.returncode == 0, run.stderr
    for name in INPUTS:
        assert_holds(*(json.loads((each / f"{name}.json").read_bytes()) for each in (out, release / "out")), name)
        markdown = ((each / f"{name}.md").read_text(encoding="utf-8") for each in (out, release / "out"))
        assert_holds(*markdown, f"{name}'s markdown")
    assert not list(out.glob("*.ocr*")) and (out / "code.json").read_bytes() != (release / "out/code.json").read_bytes()
    figure = "figure_figures/page1-figure1.png"
    assert (out / figure).read_bytes() == (release / "out" / figure).read_bytes()


def test_only_a_page_that_is_not_stored_is_read(out, convert):
    min(out.glob(".pagerush/pages/*/*/1.json")).unlink()
    run = convert()
    assert run.returncode == 0 and "2 from an earlier run" in run.stderr, run.stderr
    sources = [json.loads((out / f"{name}.json").read_bytes())["pages"][0]["blocks"][0]["source"] for name in INPUTS]
    assert sorted(sources) == ["model", "model", "text_layer"]
