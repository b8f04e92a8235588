"""Recomputes an example's results with NumPy or xarray: `check.py EXAMPLE FOLDER [INPUT]`."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from numpy.typing import NDArray

NEIGHBOURS = 10


def read(folder: Path, order: str) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = pq.read_table(folder).sort_by(order).to_pydict()
    return columns


def normalize(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    unit: NDArray[np.float64] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


def check_search(folder: Path) -> str:
    stored = normalize(np.array(read(folder / "stored", "id")["embedding"]))
    queries = read(folder / "queries", "id")
    results = read(folder / "results", "id")
    assert_array_equal(results["id"], queries["id"])
    schema = pq.ParquetDataset(folder / "results").schema
    for name in ("embedding", "scores"):
        assert_equal(schema.field(name).type.value_type, pa.float32())

    pairs = zip(queries["tokens"], queries["mask"], strict=True)
    embeddings = normalize(np.array([np.array(tokens)[mask].mean(0) for tokens, mask in pairs]))
    assert_allclose(results["embedding"], embeddings, rtol=0, atol=1e-6)
    for embedding, neighbours, found in zip(
        embeddings, results["neighbours"], results["scores"], strict=True
    ):
        scores = stored @ embedding
        best = np.sort(scores)[::-1][:NEIGHBOURS]
        assert_allclose(found, best, rtol=0, atol=1e-6)
        # Neighbours are compared by score, since float32 may swap two that nearly tie.
        assert_allclose(scores[neighbours], best, rtol=0, atol=1e-6)
        assert_equal(len(set(neighbours)), NEIGHBOURS)
    return f"{len(embeddings)} queries against {len(stored)} vectors"


def check_sensors(folder: Path) -> str:
    grids = np.array(read(folder / "readings", "time")["grid"])
    tiles = pq.read_table(folder / "results").to_pylist()
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a dead sensor
        expected = {
            "mean": np.nanmean(grids, 0),
            "deviation": np.nanstd(grids, 0),
            "median": np.nanmedian(grids, 0),
        }
    for name, cells in expected.items():
        actual = np.zeros(cells.shape)  # tiles are added in, so a gap or an overlap shows
        for tile in tiles:
            (top, left), tensor = tile["origin"], tile[name]
            assert_equal(tensor["dtype"], "float32")
            height, width = tensor["shape"]
            values = np.frombuffer(tensor["data"], "<f4").reshape(height, width)
            actual[top : top + height, left : left + width] += values
        assert_allclose(actual, cells, rtol=1e-6, equal_nan=True, err_msg=name)
    return f"{grids[0].size} cells in {len(tiles)} tiles over {len(grids)} readings"


def check_climate(folder: Path, source: Path | None = None) -> str:
    import xarray as xr
    from PIL import Image

    dataset = xr.load_dataset(source or folder / "made-up.zarr")
    name = min(str(name) for name, array in dataset.data_vars.items() if array.ndim == 3)
    grids = dataset[name].astype(np.float64).reset_coords(drop=True)
    time = grids.dims[0]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a cell of land
        means = grids.groupby(f"{time}.month").mean()
        expected = xr.Dataset({"monthly_mean": means, "p90": grids.quantile(0.9, [time])})
    summary = xr.load_dataset(folder / "summary.zarr")
    xr.testing.assert_allclose(summary, expected.drop_vars("quantile"), rtol=1e-7, atol=0)

    high = expected["p90"].values
    share = np.nan_to_num((high - np.nanmin(high)) / (np.nanmax(high) - np.nanmin(high)))
    picture = np.asarray(Image.open(folder / "p90.png"))
    assert_allclose(picture[..., 0] + 0.5, 255 * share, rtol=0, atol=0.51)
    assert_array_equal(picture.any(-1), np.isfinite(high))
    return f"{high.size} cells over {len(grids)} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", choices=["climate", "search", "sensors"])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "input", type=Path, nargs="?", help="what climate read, if it was given one"
    )
    arguments = parser.parse_args()
    if arguments.example == "climate":
        print("xarray agrees on", check_climate(arguments.folder, arguments.input))
    else:
        check = check_search if arguments.example == "search" else check_sensors
        print("NumPy agrees on", check(arguments.folder))


if __name__ == "__main__":
    main()
