"""What a run of the real command over a folder leaves behind, with the tiny model's own replies."""

import json
import re


def finish(process):
    """The replies are cut off, so a run that ends well has code 3. Returns its standard error."""
    _, errors = process.communicate(timeout=600)
    assert process.returncode == 3 and "Traceback" not in errors, errors
    return errors


def results(out):
    """Every file outside the store, without the two fields that depend on timing."""
    paths = (path for path in out.rglob("*") if path.is_file() and ".pagerush" not in path.relative_to(out).parts)
    return {
        path.relative_to(out).as_posix(): re.sub(rb'"steps": \d+, "seconds": [\d.]+', b"", path.read_bytes())
        for path in paths
    }


def stored(out):
    """Each stored page, with what would change if it were written again."""
    pages = {path: path.stat() for path in out.glob(".pagerush/pages/*/*/*.json")}
    assert all(json.loads(path.read_bytes())["page"] for path in pages)
    return {path.relative_to(out): (status.st_ino, status.st_mtime_ns) for path, status in pages.items()}


def count_stored(out):
    return len(list(out.glob(".pagerush/pages/*/*/*.json")))
