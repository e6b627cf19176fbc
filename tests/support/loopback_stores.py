"""An S3-compatible server and a web server on loopback, and the faults that they can be told to have."""

import logging
import socketserver
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

KEY_ID = "AKIAREPORTGENTESTKEY"
SECRET = "dummy-secret-0123456789"
BUCKET = "lake"


def s3_environment(address):
    """With these, no client looks at the user's files, at another host or at a metadata address."""
    return {
        "AWS_ENDPOINT_URL": address,
        "AWS_ENDPOINT_URL_S3": address,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "no-such-file",
        "AWS_SHARED_CREDENTIALS_FILE": "no-such-file",
        "NO_PROXY": "127.0.0.1",
    }


@contextmanager
def _running(server):
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


def serving(application):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    return _running(make_server("127.0.0.1", 0, application, threaded=True))


@contextmanager
def hanging_up():
    """Reads each request, and closes the connection. Gives its address, and the list of requests."""
    requests = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(65536))

    with _running(socketserver.TCPServer(("127.0.0.1", 0), Handler)) as address:
        yield address, requests


class S3:
    """moto's S3. `fault` sees each request first, and may answer it."""

    def __init__(self):
        from moto.server import create_backend_app

        self._moto = create_backend_app("s3")
        self._direct = self._moto.test_client()
        self.requests, self.fault = [], None
        self._direct.put(f"/{BUCKET}")

    def __call__(self, environ, start_response):
        request = Request(environ, shallow=True)
        self.requests.append((request.method, request.path))
        answer = self.fault and self.fault(request)
        return (answer or self._moto)(environ, start_response)

    def put(self, key, content):
        signed = {"Authorization": f"AWS4-HMAC-SHA256 Credential={KEY_ID}/20240101/us-east-1/s3/aws4_request"}
        assert self._direct.put(quote(f"/{BUCKET}/{key}"), data=content, headers=signed).status_code == 200

    def put_folder(self, folder, prefix):
        for path in Path(folder).rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder).as_posix()}", path.read_bytes())


def refusal_that_echoes(request):
    """As S3's does, it quotes the request's credentials."""
    echo = f"{request.headers.get('Authorization')} {SECRET}"
    return Response(f"<Error><Code>AccessDenied</Code><Message>{echo}</Message></Error>", 403)


def cut_short(content):
    """Promises all the content, and hangs up after half."""
    return Response(iter([content[: len(content) // 2]]), headers={"Content-Length": str(len(content))})
