"""An S3 server on this machine that counts what it sends, and can be made to fail.

It has a process of its own, since deltalake holds Python's lock while it waits for an answer.
"""

import logging
import multiprocessing
import re
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from multiprocessing.managers import BaseManager

REGION = "eu-west-1"


class Server:
    def __init__(self):
        from moto.core import DEFAULT_ACCOUNT_ID
        from moto.s3.models import s3_backends
        from moto.server import create_backend_app
        from werkzeug.serving import make_server

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.app, self.backend = create_backend_app("s3"), s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self.lock = threading.Lock()
        self.forget()
        self.http = make_server("127.0.0.1", 0, self.answer, threaded=True)
        threading.Thread(target=self.http.serve_forever, daemon=True).start()

    def answer(self, environ, start_response):
        line = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}?{environ['QUERY_STRING']}"
        login = environ.get("HTTP_AUTHORIZATION", "").partition(",")[0]
        with self.lock:
            self.lines.append(line)
            self.signers.add(f"{login} {environ.get('HTTP_X_AMZ_SECURITY_TOKEN', '')}".strip())
            fault = self.fault_of(line)
        if fault == "refuse":
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("403 Forbidden", [("Content-Type", "application/xml")])
            error = f"<Error><Code>AccessDenied</Code><Message>{login}</Message></Error>"
            return [] if line.startswith("HEAD") else [error.encode()]
        body = b"".join(self.app(environ, start_response))
        with self.lock:
            self.bytes[environ["PATH_INFO"]] += len(body)
        return [body[: len(body) // 2] if fault == "drop" else body]

    def fault_of(self, line):
        if self.pattern is None or not re.search(self.pattern, line):
            return None
        self.matched += 1
        return self.fault if self.matched - 1 in self.failing else None

    def fail(self, pattern, fault="refuse", after=0, times=sys.maxsize):
        """To "refuse" or "drop" the requests whose lines match, once `after` have passed."""
        self.pattern, self.fault = pattern, fault
        self.matched, self.failing = 0, range(after, after + times)

    def forget(self):
        self.bytes, self.lines, self.signers = Counter(), [], set()
        self.fail(None)

    def sent(self):
        """Bytes, by path."""
        return self.bytes

    def requests(self):
        return self.lines

    def logins(self):
        return self.signers

    def port(self):
        return self.http.port

    def create(self, bucket):
        self.backend.create_bucket(bucket, REGION)

    def write(self, bucket, key, content):
        self.backend.put_object(bucket, key, content)

    def read(self, bucket, key):
        return self.backend.get_object(bucket, key).value


class Manager(BaseManager):
    pass


Manager.register("Server", Server)


@contextmanager
def serving():
    """A `Server`'s methods, its `address`, and `options` that keep the machine's login out."""
    with Manager(ctx=multiprocessing.get_context("spawn")) as manager:
        server = manager.Server()
        server.address = f"http://127.0.0.1:{server.port()}"
        server.options = {
            "key": "made-up-key",
            "secret": "made-up-secret",
            "endpoint_url": server.address,
            "client_kwargs": {"region_name": REGION},
        }
        yield server
