"""What an MTP head adds on the reference pages that have no text layer."""

import argparse
from dataclasses import replace

import corpus
from fidelity import encoded_once
from pagerush.options.settings import Settings
from report import heading, machine, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser, ("invoice", "code-listing", "scan-brochure"))
    parser.add_argument("head", help="a folder from pagerush train-head")
    parser.add_argument("--draft-tokens", type=int, default=Settings.draft_tokens)
    options = parser.parse_args()
    engine = Settings(devices="cpu", head=options.head, draft_tokens=options.draft_tokens).load()
    model, head = engine.model, engine.model.mtp_head
    replies = {"No drafts": [], "Look-up": [], "The head": [], "Both": []}
    print(machine())
    for reference in corpus.references(options):
        with encoded_once(model, reference) as request:
            for name, draft in zip(replies, ("none", "auto", "mtp", "auto"), strict=True):
                model.mtp_head = None if name == "Look-up" else head
                replies[name].append(engine.generate(replace(request, draft=draft)))

    heading("Drafts", "Tokens/step", "Tokens/s", "Times as fast", "Same tokens")
    plain = replies["No drafts"]
    for name, group in replies.items():
        tokens, seconds = sum(len(r.tokens) for r in group), sum(r.decode_seconds for r in group)
        same = [r.tokens for r in group] == [r.tokens for r in plain]
        row(
            name,
            tokens / sum(r.steps for r in group),
            round(tokens / seconds),
            sum(r.decode_seconds for r in plain) / seconds,
            same,
        )


if __name__ == "__main__":
    main()
