"""Downloads with timeouts, retries and conditional requests."""

from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from pathlib import Path
from time import monotonic, sleep

import requests
import urllib3

from benchmetry.errors import InputError
from benchmetry.settings.operations import DownloadSettings
from benchmetry.sources.limits import FILE_BYTES

_MAY_PASS = {408, 425, 429, 500, 502, 503, 504}
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_TIMEOUTS_PER_DOWNLOAD = 20


class _MayPass(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


def download(
    url: str, origin: str, target: Path, validators: Mapping[str, str], settings: DownloadSettings
) -> dict[str, str] | None:
    """Save the body and return its validators, or None when the server says that the given ones still hold.

    Errors name `origin`, the address without its secrets.
    """
    attempt = 0
    while True:
        try:
            return _attempt(url, origin, target, validators, settings.timeout_seconds)
        except _MayPass as failure:
            if failure.wait > settings.max_wait_seconds:
                raise InputError(origin, f"{failure} and asks for a long wait") from None
            if attempt == settings.retries:
                raise InputError(origin, str(failure)) from None
            sleep(max(failure.wait, settings.backoff_seconds * 2**attempt))
            attempt += 1


def _attempt(
    url: str, origin: str, target: Path, validators: Mapping[str, str], timeout: float
) -> dict[str, str] | None:
    headers = {_CONDITIONS[name]: value for name, value in validators.items() if name in _CONDITIONS}
    headers["User-Agent"] = f"benchmetry/{version('benchmetry')}"
    # The libraries' own messages quote the whole address, so they are not passed on.
    try:
        with requests.get(url, headers=headers, timeout=timeout, stream=True) as response:
            answer = f"the server answered {response.status_code}"
            if response.status_code == 304 and validators:
                return None
            if response.status_code in _MAY_PASS:
                raise _MayPass(answer, _retry_after(response.headers.get("Retry-After", "")))
            if response.status_code != 200:
                raise InputError(origin, answer)
            _save(response, target, origin, monotonic() + _TIMEOUTS_PER_DOWNLOAD * timeout)
            return {name: response.headers[name] for name in _CONDITIONS if name in response.headers}
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise _MayPass(f"the server was silent for {timeout:g} s") from None
    except urllib3.exceptions.HTTPError:
        raise _MayPass("the download broke off") from None
    except requests.exceptions.SSLError:
        raise InputError(origin, "the server's certificate was not accepted") from None
    except requests.ConnectionError:
        raise _MayPass("the server could not be reached") from None
    except (requests.RequestException, ValueError) as error:
        raise InputError(origin, f"the request failed ({type(error).__name__})") from None


def _save(response: requests.Response, target: Path, origin: str, deadline: float) -> None:
    with target.open("wb") as file:
        # read1 returns what has arrived, so a server that trickles cannot outlast the deadline.
        while chunk := response.raw.read1(1 << 20, decode_content=True):
            file.write(chunk)
            if file.tell() > FILE_BYTES:
                raise InputError(origin, f"the download is larger than the limit of {FILE_BYTES:,} bytes")
            if monotonic() > deadline:
                raise _MayPass("the download took too long")


def _retry_after(header: str) -> float:
    """Seconds to wait. The header is a number of seconds or an HTTP date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except ValueError:
        return 0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
