"""Other Pythons, other consoles and other line ends."""

import ast
import os
import re
import shutil
import subprocess
import tomllib
from functools import cache
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from experiments.protocol import loader
from tests.commands import MANAGE

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
ADMITTED = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30, 0, -1)))
OLD_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}


def test_dev_and_the_readme_name_the_pythons_that_pip_admits():
    assert f"versions='{' '.join(ADMITTED)}'" in (ROOT / "dev").read_text("utf-8")
    assert f"Python {ADMITTED[-1]} to {ADMITTED[0]}" in (ROOT / "README.md").read_text("utf-8")


def test_every_python_gets_the_same_nutpie_by_pip_and_by_the_lock():
    (declared,) = (each for each in PROJECT["dependencies"] if each.startswith("nutpie=="))
    assert re.findall(r"^nutpie.*", (ROOT / "requirements.lock").read_text("utf-8"), re.MULTILINE) == [declared]


def dev_with(folder, **pythons):
    """Runs a copy of ./dev where the only Pythons are stand-ins, which say their version and refuse to make a venv."""
    for tool in ("dirname", "cmp"):
        (folder / tool).symlink_to(shutil.which(tool))
    for name, version in pythons.items():
        script = f'case $1 in -c) echo {version};; --version) echo Python {version}.0;; *) echo "$0" >&2; exit 7;; esac'
        (path := folder / name).write_text(f"#!/bin/sh\n{script}\n", "utf-8")
        path.chmod(0o755)
    return subprocess.run([shutil.copy(ROOT / "dev", folder), "help"], env={"PATH": str(folder)}, capture_output=True)


@pytest.mark.parametrize("version", ["3.9", "3.1", "3.30"])
def test_dev_refuses_another_python_before_installing(tmp_path, version):
    result = dev_with(tmp_path, python3=version)
    assert result.returncode == 1 and not (tmp_path / ".venv").exists()
    assert f"{ADMITTED[-1]} to {ADMITTED[0]}, and python3 here is: Python {version}.0" in result.stderr.decode()


def test_dev_finds_a_python_beside_an_unsuitable_one(tmp_path):
    result = dev_with(tmp_path, **{"python3": "3.9", "python3.13": "3.13"})
    assert result.returncode == 7 and result.stderr.endswith(b"/python3.13\n")


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [
        ("", "“Łódź−é”".encode()),
        ("ascii", rb'"\u0141\xf3d\u017a-\xe9"'),
        ("cp1252", b"\x93\\u0141\xf3d\\u017a-\xe9\x94"),
    ],
)
def test_output_is_readable_in_any_encoding(tmp_path, encoding, shown):
    command = [*MANAGE, "shell", "-v0", "-c", f"import sys; print(text := {'“Łódź−é”'!a}); sys.exit(text)"]
    given = {"PYTHONIOENCODING": encoding, "CREDENCE_DATA_DIR": str(tmp_path)}
    result = subprocess.run(command, env=os.environ | OLD_LOCALE | given, capture_output=True)
    assert (result.stdout, result.stderr) == (shown + b"\n", shown + b"\n")


def test_no_text_file_is_opened_in_the_computers_own_encoding():
    def is_unsaid(call):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        words = [each.value for each in call.args if isinstance(each, ast.Constant) and isinstance(each.value, str)]
        if "encoding" in {each.arg for each in call.keywords} or any(each.startswith("utf") for each in words):
            return False
        if name == "open" and ast.unparse(call.func) == "av.open":  # Sound and video.
            return False
        if name != "open":
            return len(call.args) < {"read_text": 1, "write_text": 2, "TextIOWrapper": 2}.get(name, 0)
        is_built_in, modes = (
            isinstance(call.func, ast.Name),
            [each for each in words if re.fullmatch("[rwxab+]+", each)],
        )
        return "b" not in modes[0] if modes else is_built_in or not call.args

    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for package in ("credence", "experiments", "analysis")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and is_unsaid(node)
    ]
    assert found == []


def test_built_in_protocols_have_the_same_hashes_with_windows_line_ends(tmp_path, monkeypatch):
    usual = {name: loader.built_in(name).hash for name in loader.built_in_names()}
    for path in Path(shutil.copytree(loader.LIBRARY, tmp_path / "library")).rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(loader, "LIBRARY", tmp_path / "library")
    monkeypatch.setattr(loader, "library_parts", cache(loader.library_parts.__wrapped__))
    assert {name: loader.load_file(tmp_path / "library" / f"{name}.yaml").hash for name in usual} == usual
