"""The HTTP server. A chat request goes through:

    guard -> admission -> body (JSON) -> attachments (bytes) -> prompts (one for each page)
          -> dispatch (the engine) -> generation (pages joined in order) -> replies (JSON or events)

Mistral's OCR API, docling-serve's route and the viewer hand whole files to `documents`. Both ways get the engine from
`loading`.

Only `config` is imported here, so that the command line can show its defaults without loading a web framework.
"""

from pagerush.server.config import Limits, ServerConfig

__all__ = ["Limits", "ServerConfig"]
