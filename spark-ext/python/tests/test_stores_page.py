"""The page on large arrays prints what it shows."""

import numpy as np
import pytest
import sparktensor
from pages import run_page
from sparktensor import functions as T


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_the_page(spark, tmp_path):
    page = run_page("stores.md", spark, {"weather.zarr": tmp_path / "weather.zarr"})
    found = sparktensor.to_numpy(page["south"], T.tensor_quantile("tensor", 0.9, 0))
    expected = np.quantile(page["maps"].t2m.values[:, 45:, :45], 0.9, axis=0)
    np.testing.assert_allclose(found, [expected, expected], rtol=1e-6)
