"""Small files that could fill the memory are read in proportion, or refused at once."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from loading import BASE, assert_as_base, refusal
from pyarrow import parquet

from helpers import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")

UNDER_A_CAP = """
import re, resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
from bayesbench import BayesbenchError
from bayesbench.data.load import load_data
from bayesbench.data.reading import Reading
try:
    data = load_data(sys.argv[1], Reading())
    print(len(data.classes[data.y]), "rows,", len(data.classes), "classes,", len(data.table.columns), "features")
except BayesbenchError as error:
    print(error)
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def outcome(file):
    """What loading says, in a process that must peak below 400 MB."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, file], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    said, kilobytes = done.stdout.splitlines()
    assert int(kilobytes) < 400_000
    return said


def edit_member(file, member, pattern, replacement):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member], edits = re.subn(pattern, replacement, members[member], count=1)
    assert edits == 1
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_workbook_with_a_stray_cell_in_its_last_row():
    BASE.to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["ZZ1048576"] = "x"
    book.save("t.xlsx")
    edit_member("t.xlsx", "xl/worksheets/sheet1.xml", rb"<dimension[^>]*>", b"")
    assert "down to row 1,048,576 and across to column ZZ. Delete the stray cells" in outcome("t.xlsx")


def test_a_far_cell_with_only_a_format_does_no_harm():
    BASE.to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["XFD1048576"].number_format = "0.00"
    book.save("t.xlsx")
    assert outcome("t.xlsx") == "20 rows, 2 classes, 2 features"


def test_an_ods_file_with_a_stray_cell():
    BASE.to_excel("t.ods", index=False)
    gap = b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
    edit_member("t.ods", "content.xml", b"</table:table>", gap + b"</table:table>")
    assert_as_base("t.ods")
    stray = (
        b'<table:table-row><table:table-cell table:number-columns-repeated="99"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    edit_member("t.ods", "content.xml", b"</table:table>", stray + b"</table:table>")
    assert "down to row 1,000,022 and across to column CV" in outcome("t.ods")


def test_a_parquet_dictionary_that_decodes_to_8_gb():
    rows = np.arange(80_000, dtype=np.int32)
    long = pa.DictionaryArray.from_arrays(rows % 2, ["x" * 100_000, "y" * 100_000])
    table = pa.table({"note": long, "class": np.array(["a", "b", "c"])[rows % 3]})
    parquet.write_table(table, "t.parquet", store_schema=False, compression="zstd")
    assert Path("t.parquet").stat().st_size < 20_000
    assert outcome("t.parquet") == "80000 rows, 3 classes, 1 features"


def test_parquet_runs_of_one_number_that_decode_past_the_limit():
    chunk = pa.table({f"x{at}": np.zeros(1_000_000, dtype=bool) for at in range(30)})
    with parquet.ParquetWriter("t.parquet", chunk.schema, compression="zstd") as writer:
        for _ in range(20):
            writer.write_table(chunk)
    assert "t.parquet, unpacked, has 4,800,000,000 bytes; the limit is" in outcome("t.parquet")


def test_a_csv_file_with_one_label_of_10000_characters():
    rows = (f"{row % 977}.25,{'ab'[row % 2]}\n" for row in range(150_000))
    write("t.csv", f"x,class\n{''.join(rows)}0.5,{'z' * 10_000}\n")
    assert outcome("t.csv") == "150001 rows, 3 classes, 1 features"


def test_an_npz_file_past_the_limit_is_refused_by_its_header():
    with zipfile.ZipFile("t.npz", "w") as archive, archive.open("X.npy", "w") as member:
        header = {"descr": "|u1", "fortran_order": False, "shape": (2_000_000, 600)}
        np.lib.format.write_array_header_1_0(member, header)
    assert "X in t.npz has 1,200,000,000 cells; the limit is 1,000,000,000" in outcome("t.npz")


def test_a_libsvm_file_with_a_far_feature():
    assert "bytes; the limit is" in refusal(write("t.svm", "1 1:1\n" * 900 + "2 999999:1\n"))
