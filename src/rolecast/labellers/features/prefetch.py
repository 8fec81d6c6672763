"""Software prefetching for Numba kernels that read large tables at random indices."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

_READ_ACCESS, _HIGHEST_LOCALITY, _DATA_CACHE = 0, 3, 1


@intrinsic
def prefetch_element(_typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line of ``array.flat[index]``. It never faults, and has no effect on results."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        byte_pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [byte_pointer, int32, int32, int32])
        function = get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte_pointer)
        builder.call(function, [address, *map(int32, (_READ_ACCESS, _HIGHEST_LOCALITY, _DATA_CACHE))])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate_code
