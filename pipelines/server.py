"""Start the Dagster UI and daemon for a project."""

import errno
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmetry.errors import BenchmetryError
from benchmetry.warehouse.files import write_whole
from benchmetry.warehouse.project import Project

_LOG_BYTES, _OLD_LOGS = 10_000_000, 9
_STOP_SECONDS = 20
_INSTANCE = """\
# Dagster's own settings. Benchmetry writes this file once and leaves your changes alone.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 1
"""
_DEFINITIONS, _LOCATION = "benchmetry.pipelines.definitions", "benchmetry"


def dagster_home(project: Project) -> Path:
    return project.store / "dagster"


def has_been_served(project: Project) -> bool:
    return (dagster_home(project) / "workspace.yaml").exists()


def prepare_home(project: Project) -> Path:
    home = dagster_home(project)
    if not (home / "dagster.yaml").exists():
        write_whole(home / "dagster.yaml", _INSTANCE.encode())
    return home


def serve(
    project: Project,
    host: str,
    port: int,
    on_ready: Callable[[], None],
    on_tick: Callable[[], None],
    *,
    verbose: bool = False,
) -> None:
    """Run until interrupted, calling `on_tick` at the sensors' pace. If one process stops, so do the others."""
    _check_address(host, port)
    home = prepare_home(project)
    _prepare_instance(home)
    environment = {**os.environ, "DAGSTER_HOME": str(home), "BENCHMETRY_PROJECT": str(project.root)}
    # Dagster reads its settings' path as a pattern, and misses them if the folder's name has brackets.
    environment["DAGSTER_DISABLE_TELEMETRY"] = "yes"
    log = RotatingFileHandler(home / "serve.log", maxBytes=_LOG_BYTES, backupCount=_OLD_LOGS, encoding="utf-8")
    handlers = [log, logging.StreamHandler(sys.stdout)] if verbose else [log]
    processes: list[subprocess.Popen[bytes]] = []

    def start(program: str, *arguments: str) -> None:
        command = [str(Path(sysconfig.get_path("scripts"), program)), *arguments]
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        threading.Thread(target=_copy_lines, args=(process.stdout, handlers), daemon=True).start()
        processes.append(process)

    def pause() -> None:
        if any(process.poll() is not None for process in processes):
            raise BenchmetryError(f"Dagster stopped. Its log is {log.baseFilename}.")
        time.sleep(0.3)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory() as private, suppress(KeyboardInterrupt):
        # One code server for both. Left to itself, each starts its own, and the daemon a new one every minute.
        address = Path(private, "code")
        location = {"grpc_server": {"socket": str(address), "location_name": _LOCATION}}
        (home / "workspace.yaml").write_text(json.dumps({"load_from": [location]}))
        try:
            start("dagster", "api", "grpc", "--socket", str(address), "-m", _DEFINITIONS, "--location-name", _LOCATION)
            while not address.exists():
                pause()
            start("dagster-webserver", "--host", host, "--port", str(port))
            start("dagster-daemon", "run")
            ready, next_tick = False, 0.0
            while True:
                if not ready and (ready := _is_listening(host, port)):
                    on_ready()
                if time.monotonic() >= next_tick:
                    on_tick()
                    next_tick = time.monotonic() + project.settings.schedule.sensor_seconds
                pause()
        finally:
            _stop_descendants()


def _copy_lines(output: Iterable[bytes], handlers: Sequence[logging.Handler]) -> None:
    for line in output:
        for handler in handlers:
            handler.handle(logging.makeLogRecord({"msg": line.decode(errors="replace").rstrip()}))


def _prepare_instance(home: Path) -> None:
    """Create Dagster's storage now, so that its processes do not race to."""
    import dagster as dg

    try:
        dg.DagsterInstance.from_config(str(home)).dispose()
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise BenchmetryError(f"Dagster cannot start with {home / 'dagster.yaml'}: {cause}") from error


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BenchmetryError(f"Port {port} is in use. Choose another with --port.") from None
        raise BenchmetryError(f"The UI cannot listen on {host}: {error.strerror}.") from None


def _is_listening(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def _stop_descendants() -> None:
    """Runs would outlive the process that started them. A stopped run leaves a whole version."""
    processes = psutil.Process().children(recursive=True)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        _, processes = psutil.wait_procs(processes, _STOP_SECONDS)
