"""What all of a server's requests share."""

import asyncio

from pagerush.engine import Engine, check_draft
from pagerush.server.admission import Admission
from pagerush.server.config import ServerConfig
from pagerush.server.dispatch import Dispatcher
from pagerush.server.documents import Documents
from pagerush.server.metrics import Metrics
from pagerush.server.uploads import Uploads


class Service:
    def __init__(self, engine: Engine, config: ServerConfig) -> None:
        engine.model.check_mode(config.mode)
        check_draft(engine.model, config.draft)
        self.config = config
        self.model = engine.model
        self.metrics = Metrics()
        self.admission = Admission(config.limits, engine.max_batch_size)
        self.dispatcher = Dispatcher(engine, self.metrics)
        self.documents = Documents(self.dispatcher.worker, self.metrics, config)
        self.uploads = Uploads(config.limits)
        self.out_of_time = asyncio.Event()  # the server is stopping, and open requests must give up

        watch = self.metrics.watch
        watch("pagerush_running", "Requests or pages in the batch.", lambda: engine.running)
        watch("pagerush_waiting", "Requests or pages waiting to join the batch.", lambda: self.dispatcher.waiting)
        watch("pagerush_open_requests", "Requests not yet answered.", lambda: self.admission.requests)
        watch("pagerush_queue_bytes", "The size of open requests and their files.", lambda: self.admission.bytes)
        watch("pagerush_upload_bytes", "The size of stored uploads.", lambda: self.uploads.bytes)
        watch("pagerush_cache_limit_bytes", "The most that the caches can take.", lambda: engine.cache_bytes)
