"""An S3 server on this machine that counts what it sends, and can be made to fail."""

import logging
import threading
from collections import Counter
from contextlib import contextmanager

import s3fs
from moto.server import create_backend_app
from werkzeug.serving import make_server


class Bucket:
    def __init__(self):
        self.app, self.sent, self.requests = create_backend_app("s3"), Counter(), []
        self.fault = None
        """Given a request's line, it says "refuse", "drop" or nothing."""

    def __call__(self, environ, start_response):
        line = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}?{environ['QUERY_STRING']}"
        fault = self.fault and self.fault(line)
        self.requests.append(line)
        if fault == "refuse":
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("403 Forbidden", [("Content-Type", "application/xml")])
            quoted = environ.get("HTTP_AUTHORIZATION", "").partition("/")[0]
            error = f"<Error><Code>AccessDenied</Code><Message>{quoted}</Message></Error>"
            return [] if line.startswith("HEAD") else [error.encode()]
        body = b"".join(self.app(environ, start_response))
        self.sent[environ["PATH_INFO"]] += len(body)
        return [body[: len(body) // 2] if fault == "drop" else body]

    def forget(self):
        self.sent.clear()
        self.requests.clear()
        self.fault = None


@contextmanager
def serving():
    """With a login of its own, so that no driver looks for the machine's."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3fs.S3FileSystem.clear_instance_cache()  # one that was kept may have another address
    bucket = Bucket()
    server = make_server("127.0.0.1", 0, bucket, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    bucket.address = f"http://127.0.0.1:{server.port}"
    bucket.options = {
        "key": "made-up-key",
        "secret": "made-up-secret",
        "endpoint_url": bucket.address,
        "client_kwargs": {"region_name": "eu-west-1"},
    }
    bucket.files = s3fs.S3FileSystem(use_listings_cache=False, **bucket.options)
    try:
        yield bucket
    finally:
        server.shutdown()
        server.server_close()
