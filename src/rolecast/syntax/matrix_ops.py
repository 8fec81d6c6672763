"""Faster matrix multiplication for spaCy's networks, with results that do not depend on the batch.

NumPy's BLAS is about twice as fast as spaCy's own, but its rounding depends on a row's index in the matrix, so a parse
could change with the batch. This kernel sums every row in the same order.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray
from spacy.language import Language
from thinc.api import Model, NumpyOps

Matrix = NDArray[np.float32]
# A tile of the product stays in 12 of AVX2's 16 vector registers.
_TILE_HEIGHT, _TILE_WIDTH = 6, 16


@intrinsic
def _multiply_tile(_typing_context: Any, x: Any, panel: Any, out: Any, _rows: Any, _column: Any) -> Any:
    """Store ``x[rows] @ panel`` in ``out[rows, column : column + _TILE_WIDTH]``. The arrays are C-contiguous.

    This is LLVM IR because Numba has no vector type, and its loop vectorizer keeps the sums in memory.
    """

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector, int32 = ir.VectorType(ir.FloatType(), _TILE_WIDTH), ir.IntType(32)
        rows, column = cgutils.unpack_tuple(builder, arguments[3]), arguments[4]
        x_array, panel_array, out_array = (
            context.make_array(array_type)(context, builder, value)
            for array_type, value in zip((x, panel, out), arguments, strict=False)
        )

        def get_pointer(array: Any, row: Any, offset: Any) -> Any:
            row_start = builder.mul(row, builder.extract_value(array.shape, 1))
            return builder.gep(array.data, [builder.add(row_start, offset)])

        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(panel_array.shape, 0)) as loop:
            panel_row = get_pointer(panel_array, loop.index, column.type(0))
            weights = builder.load(builder.bitcast(panel_row, vector.as_pointer()), align=4)
            for row, total in zip(rows, totals, strict=True):
                value = builder.load(get_pointer(x_array, row, loop.index))
                values = builder.insert_element(vector(None), value, int32(0))
                values = builder.shuffle_vector(values, values, ir.VectorType(int32, _TILE_WIDTH)(None))
                product = builder.fmul(values, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for row, total in zip(rows, totals, strict=True):
            destination = builder.bitcast(get_pointer(out_array, row, column), vector.as_pointer())
            builder.store(builder.load(total), destination, align=4)
        return context.get_dummy_value()

    return types.void(x, panel, out, types.UniTuple(types.intp, _TILE_HEIGHT), types.intp), generate_code


@njit(cache=True, nogil=True)
def _multiply_by_panels(x: Matrix, panels: Matrix) -> Matrix:
    """Return ``x`` times the matrix whose blocks of ``_TILE_WIDTH`` columns are ``panels``."""
    out, last = np.empty((len(x), len(panels) * _TILE_WIDTH), np.float32), len(x) - 1
    for i in range(0, len(x), _TILE_HEIGHT):
        # An incomplete tile repeats the last row.
        rows = i, min(i + 1, last), min(i + 2, last), min(i + 3, last), min(i + 4, last), min(i + 5, last)
        for panel_index in range(len(panels)):
            _multiply_tile(x, panels[panel_index], out, rows, panel_index * _TILE_WIDTH)  # type: ignore[call-arg]
    return out


def multiply_matrices(x: Matrix, y: Matrix) -> Matrix:
    """Return ``x @ y``. The result for a row of ``x`` is bitwise identical at any row index."""
    if x.shape[1] != len(y):
        raise ValueError(f"x has {x.shape[1]} columns, but y has {len(y)} rows")
    column_count = y.shape[1]
    if padding := -column_count % _TILE_WIDTH:
        y = np.pad(y, ((0, 0), (0, padding)))
    panels = y.reshape(len(y), y.shape[1] // _TILE_WIDTH, _TILE_WIDTH).swapaxes(0, 1)
    out = _multiply_by_panels(np.ascontiguousarray(x, np.float32), np.ascontiguousarray(panels, np.float32))
    return np.ascontiguousarray(out[:, :column_count])


class _BatchInvariantOps(NumpyOps):  # type: ignore[misc]
    def gemm(self, x: Matrix, y: Matrix, out: Matrix | None = None, trans1: bool = False, trans2: bool = False) -> Any:
        result = multiply_matrices(x.T if trans1 else x, y.T if trans2 else y)
        if out is None:
            return result
        out[:] = result
        return out


def install_matrix_ops(nlp: Language) -> None:
    """Make every layer of the pipeline ``nlp`` use :func:`multiply_matrices`."""
    ops = _BatchInvariantOps()
    for _, component in nlp.pipeline:
        if isinstance(model := getattr(component, "model", None), Model):
            for layer in model.walk():
                layer.ops = ops
    # Freeing one large block makes glibc retain smaller ones, instead of a system call for each layer's output.
    np.empty(30 << 20, np.uint8)
