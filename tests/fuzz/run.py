"""Fuzzes each parser with atheris, at low priority. What it finds belongs in test_findings.py.

uv run --with atheris python -m tests.fuzz.run [SECONDS [PARSER…]]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["vault_kit", "vault_council"]):
    from tests.fuzz.parsers import PARSERS


def fuzz(name, seconds, folder):
    check, pieces, frames = PARSERS[name]
    seeds = (frame.replace("…", piece * 2) for frame in frames for piece in pieces)
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed.encode())
    spelled = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in pieces)
    (folder / "pieces").write_text("".join(f'"{each}"\n' for each in spelled))
    options = [f"-max_total_time={seconds}", "-max_len=600", "-timeout=10", "-verbosity=0"]
    options += [
        f"-dict={folder}/pieces",
        f"-artifact_prefix={folder}/found-",
        "-print_final_stats=1",
    ]
    atheris.Setup([name, str(corpus), *options], lambda data: check(data.decode(errors="ignore")))
    atheris.Fuzz()


def main(seconds="60", *names):
    os.nice(10)
    failed = False
    for name in names or PARSERS:
        with tempfile.TemporaryDirectory() as folder:
            one = [sys.executable, "-m", "tests.fuzz.run", "--one", name, seconds, folder]
            done = subprocess.run(one, capture_output=True, text=True, errors="replace")
            runs = done.stderr.partition("number_of_executed_units:")[2].split()[:1]
            print(
                name, *runs, "runs:", "FAILED" if done.returncode else "nothing found", flush=True
            )
            if done.returncode:
                failed = True
                print(done.stdout or done.stderr[-2000:])
                print(*(file.read_bytes() for file in Path(folder).glob("found-*")), flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        fuzz(sys.argv[2], sys.argv[3], Path(sys.argv[4]))
    else:
        main(*sys.argv[1:])
