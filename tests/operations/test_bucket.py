"""The bucket, against a stub of an S3 server that refuses, fails or falls silent."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.files.base import ContentFile

from jobs.outages import StorageAway, StorageSilent
from pages.waiting import standing_aside_by
from telltale import remote
from tests.operations.installation import Installation

CALLS = {
    "save": lambda bucket: bucket.save("a", ContentFile(b"a")),
    "open": lambda bucket: bucket.open("a"),
    "delete": lambda bucket: bucket.delete("a"),
    "exists": lambda bucket: bucket.exists("a"),
    "listdir": lambda bucket: bucket.listdir("a"),
    "size": lambda bucket: bucket.size("a"),
    "time": lambda bucket: bucket.get_modified_time("a"),
}


class Stub(BaseHTTPRequestHandler):
    def reply(self):
        self.server.callers.add(self.client_address)
        if self.command in self.server.ignored:
            self.server.back.wait()
            return
        status, code = self.server.answer
        body = (f"<Error><Code>{code}</Code></Error>" if code else "<ListBucketResult/>").encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_DELETE = reply

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("storages", reason="The s3 extra is not installed")
    keys = {"AWS_ACCESS_KEY_ID": "made-up", "AWS_SECRET_ACCESS_KEY": "made-up", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, value in (keys | {"no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    with ThreadingHTTPServer(("127.0.0.1", 0), Stub) as server:
        server.answer, server.ignored, server.back = (200, ""), (), threading.Event()
        server.address, server.callers = f"http://127.0.0.1:{server.server_port}", set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.back.set()
        server.shutdown()


@pytest.fixture
def bucket(server, monkeypatch):
    from telltale import bucket as module

    monkeypatch.setattr(module, "ATTEMPTS", 1)
    monkeypatch.setattr(module, "TIMEOUT_SECONDS", 1)
    monkeypatch.setattr(remote, "PAUSE_SECONDS", 0)
    bucket = module.Bucket(bucket_name="crate", endpoint_url=server.address)
    yield bucket
    come_back(server, bucket)


def come_back(server, bucket):
    server.ignored = ()
    server.back.set()
    if bucket.remote.watcher.is_alive():
        bucket.remote.watcher.join()


@pytest.mark.parametrize(("answer", "words"), [((403, "AccessDenied"), "refuses"), ((503, "SlowDown"), "has a fault")])
def test_every_call_tells_a_refusal_and_a_fault(server, bucket, answer, words):
    server.answer = answer
    for call in CALLS.values():
        with pytest.raises(StorageAway, match=words):
            call(bucket)


def test_a_missing_file_is_no_outage_and_a_missing_bucket_is_no_deletion(server, bucket):
    server.answer = 404, "NoSuchKey"
    assert (bucket.exists("a"), bucket.delete("a")) == (False, None)
    for name in ("open", "size", "time"):
        with pytest.raises(FileNotFoundError):
            CALLS[name](bucket)
    server.answer = 404, "NoSuchBucket"
    for name in ("save", "delete", "listdir"):
        with pytest.raises(StorageAway, match="no bucket “crate”"):
            CALLS[name](bucket)


def test_after_a_download_that_met_silence_no_call_is_made_until_the_server_is_back(server, bucket):
    server.ignored = ("GET",)
    for call in (CALLS["open"], *CALLS.values()):  # most of these would be answered
        with pytest.raises(StorageSilent):
            call(bucket)
    come_back(server, bucket)
    assert bucket.open("a").read() == b"<ListBucketResult/>"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Only a fork inherits sockets")
def test_threads_share_their_connections_and_a_forked_process_has_its_own(server, bucket, monkeypatch):
    monkeypatch.setattr(Stub, "protocol_version", "HTTP/1.1")
    bucket.exists("a")
    with ThreadPoolExecutor(1) as other:
        other.submit(bucket.exists, "a").result()
    assert len(server.callers) == 1
    (child := multiprocessing.get_context("fork").Process(target=bucket.exists, args=("a",))).start()
    child.join()
    assert len(server.callers) == 2
    bucket.connection.meta.client.close()


def test_migrate_says_that_the_bucket_is_missing(server, tmp_path):
    server.answer, site = (404, "NoSuchBucket"), Installation(tmp_path / "home")
    site.environment |= {"TELLTALE_S3_BUCKET": "crate", "TELLTALE_S3_ENDPOINT": server.address}
    said = site.run("migrate", status=1)
    assert "no bucket “crate”. Create it" in said and "Traceback" not in said


def test_a_request_stands_aside_while_it_calls():
    steps = []

    @contextmanager
    def stand_aside(for_a_lock):
        steps.append("aside")
        yield True
        steps.append("back")

    with standing_aside_by(stand_aside), remote.Remote(lambda: None).call():
        steps.append("call")
    assert steps == ["aside", "call", "back"]


def test_calls_that_cannot_stand_aside_keep_only_some_places(monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 0)
    storage = remote.Remote(lambda: None)

    monkeypatch.setattr(remote, "aside", lambda: nullcontext(False))
    with ExitStack() as calls:
        for _ in range(remote.IN_PLACE):
            calls.enter_context(storage.call())
        with pytest.raises(StorageSilent):
            calls.enter_context(storage.call())
    storage.watcher.join()
    assert storage.in_place.acquire(blocking=False)
