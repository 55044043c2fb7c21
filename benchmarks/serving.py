"""Pages a minute through `pagerush serve` and llama-server, from images alone, with several requests open."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import corpus
import servers
from pagerush.system.cores import usable_cores
from report import error_rate, heading, machine, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser, corpus.TIMING_PAGES)
    servers.add_arguments(parser)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--concurrency", type=int, default=4)
    options = parser.parse_args()
    references = corpus.references(options)
    urls = [servers.data_url(reference.page().image) for reference in references]
    commands = {"pagerush": servers.pagerush_command(options, options.concurrency)}
    if options.llama_server:
        commands["llama.cpp"] = servers.llama_command(options, options.concurrency)

    print(f"{machine()}; {len(urls)} pages, {options.concurrency} at a time, {options.threads} threads")
    heading("Server", "Seconds", "Pages/min", "Tokens", "Longest gap in a stream, s", "Worst page's errors, %")
    seconds = {}
    for name, command in commands.items():
        with servers.serving(command) as client, ThreadPoolExecutor(options.concurrency) as callers:
            start = time.perf_counter()
            replies = list(callers.map(partial(servers.read, client), urls))
            seconds[name] = time.perf_counter() - start
        gap = max(later - earlier for reply in replies for earlier, later in pairwise(reply.arrivals))
        errors = max(error_rate(reply.text, page.text) for reply, page in zip(replies, references, strict=True))
        row(name, seconds[name], 60 * len(urls) / seconds[name], sum(reply.tokens for reply in replies), gap, errors)
    if options.llama_server:
        print(f"\npagerush is {seconds['llama.cpp'] / seconds['pagerush']:.2f} times as fast")


if __name__ == "__main__":
    main()
