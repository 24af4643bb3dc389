import gzip
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from helpers import STORE, limit, linux, process, write


def gzip_bomb():
    Path("t.csv.gz").write_bytes(gzip.compress(b"1,2,a\n" * 2**22) * 200)
    return "--dataset t.csv.gz"


def zip_that_claims_a_huge_member():
    with zipfile.ZipFile("t.npz", "w") as archive:
        archive.writestr("X.npy", b"")
        archive.filelist[0].file_size = 2**33
    return "--dataset t.npz"


def huge_sparse_matrix():
    savemat("t.mat", {"X": sparse.csc_matrix((10**6, 10**5)), "y": np.zeros(10**6, np.uint8)}, do_compression=True)
    return "--dataset t.mat"


def ranks_of_very_many_classes():
    np.savez("t.npz", X=np.random.default_rng(0).normal(size=(40_000, 2)), y=np.arange(40_000) // 2)
    return "--dataset t.npz --metric roc_auc --folds 2"


@linux
@pytest.mark.parametrize(
    ("options", "what"),
    [
        (lambda: "--param h=0:1:1e-12", "configs"),
        (lambda: "--param h=log:1:2:1000 --param k=1:1000", "configs"),
        (lambda: "--param h=log:1:2:1000 --repeats 1000", "trials"),
        (lambda: "--dataset twonorm:rows=100000000000", "rows"),
        (lambda: "--dataset twonorm:rows=10000000,features=1000", "cells"),
        (lambda: f"--dataset {write('t.csv', ('1,' * 1_100_000 + 'a' + chr(10)) * 3)}", "features"),
        (
            lambda: f"--dataset {write('t.csv', 'x,label' + ''.join(f'{chr(10)}1,c{n // 2}' for n in range(50_000)))}",
            "classes",
        ),
        (ranks_of_very_many_classes, "posteriors"),
        (gzip_bomb, "bytes"),
        (zip_that_claims_a_huge_member, "bytes"),
        (huge_sparse_matrix, "cells"),
    ],
)
def test_past_a_limit_is_refused_in_little_time_and_memory(options, what):
    line = f"run --plugin mqdf2 {options()}"
    done = process(
        line, status=2, timeout=30, preexec_fn=limit("RLIMIT_DATA", 2**30), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    assert f"{what}; the limit is" in done.stderr
    assert not STORE.exists()
