"""Has ``coqc`` check a certificate, against the development compiled in the user's cache."""

from __future__ import annotations

import hashlib
import logging
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from oarf.files import write_text
from oarf.sim.errors import OarfError
from oarf.verify.certificate import Certificate
from oarf.verify.language.syntax import Node
from oarf.verify.result import Proof
from oarf.verify.timeline import Timeline

log = logging.getLogger(__name__)

SOURCES = [
    Path(__file__).parent / "coq" / f"{name}.v" for name in ("Language", "Checker", "Soundness")
]
MOST_ROWS = 100_000
LONGEST_SECONDS = 3600
NO_ASSUMPTIONS = "Closed under the global context"


def prove(t: Timeline, path: Path, program: Node | None = None) -> Proof:
    """Write the certificate of a schedule, or of the program behind it, and have Coq check it."""
    if len(t.step) > MOST_ROWS:
        raise OarfError(
            f"The schedule has {len(t.step):,} rows, and Coq is asked to check at most "
            f"{MOST_ROWS:,}; verify it without --coq."
        )
    library = development()
    certificate = Certificate(t, program)
    text = certificate.text()
    write_text(path, text)
    log.info("Coq is checking %s rows.", f"{len(t.step):,}")
    started = time.perf_counter()
    answer = compile_text(text, library)
    said = " ".join((answer.stdout + answer.stderr).split())
    accepted = answer.returncode == 0 and NO_ASSUMPTIONS in said
    if not accepted and 'Unable to unify "true" with "false"' not in said:
        raise OarfError(f"coqc could not finish checking {path}: {said[-400:]}")
    return Proof(accepted, path, certificate.scale, time.perf_counter() - started)


def compile_text(text: str, library: Path) -> subprocess.CompletedProcess[str]:
    """Compile Coq text in a folder of its own, so that coqc leaves nothing behind."""
    with tempfile.TemporaryDirectory() as folder:
        write_text(Path(folder, "Certificate.v"), text)
        return _coqc("-Q", str(library), "Oarf", "-noglob", "Certificate.v", within=folder)


def development() -> Path:
    """The folder of the compiled development. It is built once for each Coq and each source."""
    digest = hashlib.sha256(_coqc("--version").stdout.encode())
    for source in SOURCES:
        digest.update(source.read_bytes())
    folder = user_cache_path("oarf", ensure_exists=True) / f"coq-{digest.hexdigest()[:16]}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            log.info("Compiling the Coq development, once.")
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _build(Path(scratch, "draft")).rename(folder)
    return folder


def _build(folder: Path) -> Path:
    folder.mkdir()
    for source in SOURCES:
        shutil.copyfile(source, folder / source.name)
        answer = _coqc("-Q", ".", "Oarf", source.name, within=folder)
        if answer.returncode:
            raise OarfError(
                f"This Coq cannot compile {source.name}, which is written for Coq 8.16: "
                f"{answer.stderr.strip()[-400:]}"
            )
    return folder


def _coqc(*arguments: str, within: Path | str | None = None) -> subprocess.CompletedProcess[str]:
    program = shutil.which("coqc")
    if not program:
        raise OarfError(
            "There is no coqc on the PATH.",
            "Install Coq (on Debian: apt install coq), or verify without --coq.",
        )
    try:
        return subprocess.run(
            [program, *arguments],
            cwd=within,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=LONGEST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise OarfError(f"coqc had not finished after {LONGEST_SECONDS} s.") from None
