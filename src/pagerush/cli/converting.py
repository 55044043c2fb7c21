"""`pagerush convert`: from the inputs to results, reports and an exit code."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pagerush.conversion import Converter, FileStarted, Options
from pagerush.conversion.pipeline import Progress
from pagerush.document import Document, OutputFolder, PageResult, is_figure_folder, render
from pagerush.document.formats import check_format
from pagerush.errors import InputError, OutputError, UsageError
from pagerush.pages import find_inputs

_PROBLEMS = {
    "truncated": "cut off at the token limit; raise --max-tokens if you set it, or split the page",
    "looped": "the model repeated itself, so text may be wrong or missing; try another --dpi",
}


def convert_files(
    converter: Converter,
    paths: Sequence[Path],
    options: Options,
    out: Path | None,
    formats: Sequence[str],
    headers: bool,
    quiet: bool,
) -> int:
    if quiet:
        logging.getLogger("pagerush").setLevel(logging.WARNING)
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    for format in formats:
        check_format(format)
    # Figures that an earlier run saved among the inputs are results, unless they are asked for by name.
    inputs = [
        (found.path, found.relative)
        for found in find_inputs(paths, exclude=out)
        if len(found.relative.parts) == 1 or not is_figure_folder(found.path.parent)
    ]
    if out is None and (len(inputs) > 1 or len(set(formats)) > 1):
        raise UsageError("several inputs or formats do not fit on standard output; add -o DIR")
    folder = None if out is None else OutputFolder(out, inputs, formats, headers=headers)

    written = problems = 0
    events = _reported(converter.run([path for path, _ in inputs], options), quiet)
    for (path, _), (_, result) in zip(inputs, converter.documents(events), strict=True):
        try:
            if isinstance(result, InputError):
                raise result
            if folder is None:
                _print(result, formats[0], headers)
            else:
                files = folder.write(path, result)
                if not quiet:
                    _say(f"wrote {', '.join(map(str, files))}")
        except (InputError, OutputError) as error:
            _say(f"pagerush: {error}")
            problems += 1
        else:
            written += any(page.status != "failed" for page in result.pages)
            problems += not result.complete
    return 0 if not problems else 3 if written else 1


def _reported(events: Iterable[Progress], quiet: bool) -> Iterator[Progress]:
    name, done, total = "", 0, 0
    for event in events:
        if isinstance(event, FileStarted):
            name, done, total = event.name, 0, event.page_count
            if not quiet:
                _say(f"{name}: {total} page{'s' * (total > 1)}")
        elif isinstance(event, PageResult):
            done += 1
            if not event.complete:
                problem = (event.error or _PROBLEMS[event.status]).removeprefix(f"{name}: ")
                place = "" if problem.startswith(f"page {event.number} ") else f"page {event.number}: "
                _say(f"pagerush: {name}: {place}{problem}")
            elif not quiet:
                usage = event.usage
                work = f", {usage.completion_tokens} tokens in {usage.seconds:.1f} s" * (event.status == "ok")
                _say(f"  [{done}/{total}] page {event.number}: {event.status}{work}")
        yield event


def _print(document: Document, format: str, headers: bool) -> None:
    """Writes UTF-8 whatever the terminal's encoding is."""
    try:
        sys.stdout.buffer.write(render(document, format, headers=headers).encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        if not isinstance(error, BrokenPipeError):  # the reader, such as head, has all that it wants
            raise OutputError(f"standard output: {error.strerror}; send it elsewhere, or use -o DIR") from None


def _say(line: str) -> None:
    """A file's name may hold line breaks or terminal escapes, which are shown as text."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr, flush=True)
