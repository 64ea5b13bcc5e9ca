"""Vector loads for rows whose length is no multiple of a vector's."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from clustervet.compute.simd import REGISTER_BYTES, Vector, _address, _operation, _repeat


@_operation
def load_first(array: Any, at: Any, count: Any) -> Any:
    """Up to `count` elements as float64, and zeros in the other lanes, whose memory is not read."""
    vector = Vector(types.float64, REGISTER_BYTES // 8)

    def emit(context: Any, builder: Any, values: Any, position: Any, length: Any) -> Any:
        kind = context.get_value_type(Vector(array.dtype, vector.count))
        lane = ir.VectorType(length.type, vector.count)(list(range(vector.count)))
        mask = builder.icmp_signed("<", lane, _repeat(builder, length, vector.count))
        address = _address(context, builder, array, values, position, kind)
        operands = [address, ir.IntType(32)(1), mask, kind(None)]
        signature = ir.FunctionType(kind, [operand.type for operand in operands])
        name = f"llvm.masked.load.v{vector.count}f{array.dtype.bitwidth}.p0"
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.fpext(builder.call(function, operands), context.get_value_type(vector))

    return vector, emit
