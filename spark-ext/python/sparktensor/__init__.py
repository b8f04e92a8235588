"""Tensor columns for Apache Spark, computed on the GPU.

`session()` gives a ready Spark session, and `sparktensor.functions` has the functions.
`array(column)` lets NumPy code run on a column.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sparktensor import functions, transforms
    from sparktensor._arrays import TENSOR_TYPE, to_arrow, view
    from sparktensor._convert import from_numpy, from_vector, iter_numpy, to_numpy, to_vector
    from sparktensor._nearest import nearest
    from sparktensor._numpy.array import ColumnArray, array
    from sparktensor._session import describe_model, device, install, jar_path, session
    from sparktensor._show import show
    from sparktensor._xarray.convert import from_xarray, to_xarray, to_zarr
else:
    _HOMES = (
        "_arrays",
        "_session",
        "_convert",
        "_show",
        "_nearest",
        "_numpy.array",
        "_xarray.convert",
    )

    # Names load on first use, so that sparktensor.torch works where PySpark is absent.
    def __getattr__(name: str) -> object:
        if name in ("functions", "torch", "transforms"):
            return import_module(f"sparktensor.{name}")
        if name in __all__:
            for home in _HOMES:
                members = vars(import_module(f"sparktensor.{home}"))
                if name in members:
                    return members[name]
        raise AttributeError(f"module 'sparktensor' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "TENSOR_TYPE",
    "ColumnArray",
    "array",
    "describe_model",
    "device",
    "from_numpy",
    "from_vector",
    "from_xarray",
    "functions",
    "install",
    "iter_numpy",
    "jar_path",
    "nearest",
    "session",
    "show",
    "to_arrow",
    "to_numpy",
    "to_vector",
    "to_xarray",
    "to_zarr",
    "transforms",
    "view",
]
