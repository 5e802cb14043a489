"""Each reader refuses a huge file before it has built it. benchmarks/oversized_files.py has the times."""

import hashlib
import io
import json
import tracemalloc
import zipfile

import pytest

from analysis.archive.restoration import restore
from experiments.errors import CredenceError
from experiments.protocol.materials import read_materials
from experiments.recruiting.demographics import read_export
from experiments.spreadsheets import read_table
from tests import oversized


def refusal(read, *arguments):
    tracemalloc.start()
    try:
        with pytest.raises(CredenceError) as raised:
            read(*arguments)
        assert tracemalloc.get_traced_memory()[1] < 100 * 10**6
    finally:
        tracemalloc.stop()
    return str(raised.value)


@pytest.mark.parametrize("name", oversized.FILES)
def test_a_huge_table_is_refused_in_little_memory(name):
    assert "limit" in refusal(read_table, oversized.FILES[name](), "f")


@pytest.mark.parametrize("read", [read_materials, read_export])
def test_tables_that_a_page_waits_for_have_lower_limits(read):
    assert "over the limit" in refusal(read, oversized.zipped({"t.csv": [b"a,b\n" * 200_000]}), "f")


def test_a_method_that_cannot_be_unpacked_bit_by_bit_is_refused():
    assert "unusual method" in refusal(read_table, oversized.zipped({"t.csv": [b"a\n1"]}, zipfile.ZIP_BZIP2), "f")


def test_an_archive_of_brackets_is_refused_in_little_memory(db):
    files = {"records/study.json": b'{"versions": [' + b"{}," * 9_000_000 + b"{}]}", "records/people.jsonl": b""}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files["manifest.json"] = json.dumps({"format": 1, "files": digests}).encode()
    archive = oversized.zipped({name: [content] for name, content in files.items()})
    assert "more values" in refusal(restore, io.BytesIO(archive))
