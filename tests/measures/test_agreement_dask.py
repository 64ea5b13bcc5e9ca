import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import clustervet as cv

pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    labels = np.sort(rng.integers(-1, 5, 600))
    truth = np.where(rng.random(600) < 0.6, labels % 3, rng.integers(3, size=600))
    names = pd.Series(np.array(["x", "y", "z"])[truth]).mask(rng.random(600) < 0.1)
    names[300:350] = None
    return pd.DataFrame({"cluster": labels, "number": truth, "name": names})


def test_uneven_and_empty_chunks_with_noise_apart_from_cluster_zero(frame):
    labels = da.from_array(frame["cluster"].to_numpy(), chunks=((20, 0, 500, 80),))
    truth = frame["number"].to_numpy()
    expected = cv.agreement(frame["cluster"], truth=truth).to_dict()
    assert expected["coverage"] < 1
    assert cv.agreement(labels, truth=da.from_array(truth, chunks=77)).to_dict() == expected
    assert cv.agreement(labels, truth=truth).to_dict() == expected


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_text_classes_missing_from_whole_partitions(frame, dtype):
    frame["name"] = frame["name"].astype(dtype)
    lazy = dd.from_pandas(frame, npartitions=12)
    lazy, frame = lazy[lazy["cluster"] != 1], frame[frame["cluster"] != 1]
    result = cv.agreement(lazy["cluster"], truth=lazy["name"])
    assert result.to_dict() == cv.agreement(frame["cluster"], truth=frame["name"]).to_dict()


def test_each_partition_is_read_once(frame, tmp_path):
    def read(start):
        with (tmp_path / "reads").open("a") as log:
            log.write("x")
        return frame.iloc[start : start + 200]

    lazy = dd.from_delayed([dask.delayed(read)(start) for start in (0, 200, 400)], meta=frame[:0])
    assert cv.agreement(lazy["cluster"], truth=lazy["number"]).n == 600
    assert (tmp_path / "reads").read_text() == "xxx"


def test_lengths_that_differ_are_refused():
    with pytest.raises(cv.InputError, match="lengths differ"):
        cv.agreement(da.arange(10, chunks=4), truth=da.arange(9, chunks=4))
