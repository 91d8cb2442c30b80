"""Start the Dagster UI and daemon for a project."""

import json
import os
import signal
import socket
import subprocess
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path

from benchmetry.errors import BenchmetryError
from benchmetry.warehouse.project import Project

HOST = "127.0.0.1"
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
_WORKSPACE = {
    "load_from": [{"python_module": {"module_name": "benchmetry.pipelines.definitions", "location_name": "benchmetry"}}]
}


def dagster_home(project: Project) -> Path:
    return project.store / "dagster"


def serve(project: Project, port: int, on_ready: Callable[[], None], *, verbose: bool = False) -> None:
    """Run until interrupted. If either process stops, so does the other."""
    if _is_listening(port):
        raise BenchmetryError(f"Port {port} is in use. Choose another with --port.")
    home = dagster_home(project)
    home.mkdir(exist_ok=True)
    if not (home / "dagster.yaml").exists():
        (home / "dagster.yaml").write_text(_INSTANCE)
    (home / "workspace.yaml").write_text(json.dumps(_WORKSPACE))
    _prepare_instance(home)
    environment = {**os.environ, "DAGSTER_HOME": str(home), "BENCHMETRY_PROJECT": str(project.root)}
    # Dagster reads its settings' path as a pattern, and misses them if the folder's name has brackets.
    environment["DAGSTER_DISABLE_TELEMETRY"] = "yes"
    scripts = Path(sysconfig.get_path("scripts"))
    commands = [
        [str(scripts / "dagster-webserver"), "--host", HOST, "--port", str(port)],
        [str(scripts / "dagster-daemon"), "run"],
    ]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (home / "serve.log").open("w") as log:
        output = None if verbose else log
        processes = [
            subprocess.Popen(command, cwd=home, env=environment, stdout=output, stderr=output) for command in commands
        ]
        try:
            ready = False
            while all(process.poll() is None for process in processes):
                if not ready and (ready := _is_listening(port)):
                    on_ready()
                time.sleep(0.3)
            raise BenchmetryError(f"Dagster stopped. Its log is {log.name}.")
        except KeyboardInterrupt:
            pass
        finally:
            _stop(processes)


def _prepare_instance(home: Path) -> None:
    """Create Dagster's storage now, so that its two processes do not race to."""
    import dagster as dg

    try:
        dg.DagsterInstance.from_config(str(home)).dispose()
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise BenchmetryError(f"Dagster cannot start with {home / 'dagster.yaml'}: {cause}") from error


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
