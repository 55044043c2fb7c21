"""A worker process's program: the imports that finishing a page needs, so that no page's time limit counts them."""

import pagerush.conversion.rendering
import pagerush.layout.page
import pagerush.pages.pdf
import pagerush.pages.portfolio  # noqa: F401
from pagerush.system.serving import serve

if __name__ == "__main__":
    serve()
