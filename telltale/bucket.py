"""An S3 bucket as the file storage. Only this module needs the `s3` extra, and none of its errors gets past it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from http import HTTPStatus
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore import exceptions
from botocore.config import Config
from django.core.files import File
from s3transfer.exceptions import RetriesExceededError
from storages.backends.s3 import S3Storage

from engine.lazy import cached_property
from engine.messages import message as _
from jobs.outages import StorageAway, StorageSilent
from jobs.pending import PENDING
from telltale.remote import Remote

TIMEOUT_SECONDS = 5  # of silence, however long a transfer takes. The library's own is a minute, five times over
ATTEMPTS = 2  # a connection that was kept open may have been dropped meanwhile
KEPT_OPEN = 72  # connections: one for each request that a web process may run or have standing aside
NO_ANSWER = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    RetriesExceededError,  # of a download that broke off
)
NO_KEYS = (exceptions.NoCredentialsError, exceptions.PartialCredentialsError, exceptions.CredentialRetrievalError)


def _remote(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(bucket: "Bucket", *arguments: Any, **options: Any) -> Any:
        with bucket.remote.call(), _in_our_terms(bucket.bucket_name):
            return method(bucket, *arguments, **options)

    return call


class Bucket(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            client_config=Config(
                connect_timeout=TIMEOUT_SECONDS,
                read_timeout=TIMEOUT_SECONDS,
                retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
                max_pool_connections=KEPT_OPEN,
            ),
            transfer_config=TransferConfig(num_download_attempts=1),  # each would make the attempts above again
            **options,
        )
        self.remote = Remote(self._probe)

    @cached_property
    def connection(self) -> Any:
        """One for all threads, which come and go as requests stand aside. Making one costs more than many calls."""
        connection = super().connection
        if hasattr(os, "register_at_fork"):  # or web processes would read each other's replies from inherited sockets
            os.register_at_fork(after_in_child=connection.meta.client.close)
        return connection

    _save = _remote(S3Storage._save)
    exists = _remote(S3Storage.exists)
    listdir = _remote(S3Storage.listdir)
    size = _remote(S3Storage.size)
    get_modified_time = _remote(S3Storage.get_modified_time)

    @_remote
    def _open(self, name: str, mode: str = "rb") -> File:
        """The library would download it at the first read, in the caller's code."""
        return super()._open(name, mode).open()

    @_remote
    def delete(self, name: str) -> None:
        """The library takes a missing bucket for a file that has gone, and its deletion would not be tried again."""
        with suppress(FileNotFoundError), _in_our_terms(self.bucket_name):
            self.bucket.Object(self._normalize_name(name)).delete()

    def _probe(self) -> None:
        with _in_our_terms(self.bucket_name):
            super().listdir(PENDING)


@contextmanager
def _in_our_terms(bucket: str) -> Iterator[None]:
    try:
        yield
    except NO_ANSWER as error:
        raise StorageSilent from error
    except NO_KEYS as error:
        problem = _("The file storage needs keys. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        raise StorageAway(problem) from error
    except exceptions.ClientError as error:
        raise _meaning_of(error.response, bucket) from error


def _meaning_of(reply: dict[str, Any], bucket: str) -> Exception:
    code, status = reply.get("Error", {}).get("Code"), reply["ResponseMetadata"]["HTTPStatusCode"]
    if code == "NoSuchBucket":
        return StorageAway(_("The file storage has no bucket “{}”. Create it, or correct TELLTALE_S3_BUCKET.", bucket))
    if status == HTTPStatus.NOT_FOUND:
        return FileNotFoundError()
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return StorageAway(_("The file storage has a fault ({}). Look in its server's log.", code))
    remedy = _("Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and their rights to the bucket “{}”.", bucket)
    return StorageAway(_("The file storage refuses Telltale ({}). {}", code, remedy))
