"""`openml:ID`, which scikit-learn downloads once and then keeps in its cache folder."""

import re

import pandas as pd

from bayesbench.data.raw import RawTable, distinct_names, from_arrays
from bayesbench.errors import BayesbenchError, describe

PREFIX = "openml:"


def read(name: str) -> RawTable:
    from sklearn.datasets import fetch_openml

    number = name.removeprefix(PREFIX)
    if not re.fullmatch(r"[1-9][0-9]{0,8}", number):
        raise BayesbenchError(f"{name} needs the number that OpenML gives the data set, as in openml:61.")
    try:
        fetched = fetch_openml(data_id=int(number), as_frame="auto")
    except OSError as error:
        raise BayesbenchError(f"Can't download {name}: {describe(error)}. Check the network, and try again.") from error
    except Exception as error:  # The service's refusal, or any of the parser's errors.
        raise BayesbenchError(f"Can't read {name}: {describe(error)}") from error

    if fetched.frame is not None:
        raw = from_arrays(name, fetched.frame)
    else:  # Sparse data comes as arrays.
        raw = from_arrays(name, fetched.data)
        raw.frame.columns = distinct_names(fetched.feature_names)
        raw.has_header = True
        if fetched.target is not None:
            targets = pd.DataFrame(fetched.target, columns=distinct_names(fetched.target_names))
            raw.frame = pd.concat([raw.frame, targets], axis=1)
    raw.targets = distinct_names(fetched.target_names)
    return raw
