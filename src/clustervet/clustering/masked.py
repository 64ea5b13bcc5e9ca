"""Vector loads for rows whose length is no multiple of a vector's."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from clustervet.simd import REGISTER_BYTES, Vector, _address, _operation, _repeat


@_operation
def load_first(array: Any, at: Any, count: Any) -> Any:
    """Up to `count` elements, and zeros in the other lanes, whose memory is not touched."""
    vector = Vector(array.dtype, REGISTER_BYTES * 8 // array.dtype.bitwidth)

    def emit(context: Any, builder: Any, values: Any, position: Any, length: Any) -> Any:
        kind = context.get_value_type(vector)
        lane = ir.VectorType(length.type, vector.count)(list(range(vector.count)))
        mask = builder.icmp_signed("<", lane, _repeat(builder, length, vector.count))
        address = _address(context, builder, array, values, position, kind)
        operands = [address, ir.IntType(32)(1), mask, kind(None)]
        signature = ir.FunctionType(kind, [operand.type for operand in operands])
        name = f"llvm.masked.load.v{vector.count}f{array.dtype.bitwidth}.p0"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, name), operands
        )

    return vector, emit
