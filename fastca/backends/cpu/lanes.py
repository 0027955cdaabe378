"""A SIMD vector type for numba, holding one point's entries of a few vectors.

LLVM does not vectorise a short loop over a block's width inside a sparse product, so the kernels
name the vector type themselves. LLVM splits it to fit AVX2, AVX-512 or NEON. The blocks that these
functions address are C-contiguous, of shape (n_points, width). Nothing here checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# An intrinsic is called without its first parameter, which type checkers cannot follow.
intrinsic: Callable[[Any], Any] = extending.intrinsic

_INT32 = ir.IntType(32)
_MAY_FUSE = ("contract",)
_CACHE_LINE = 64


class Lanes(types.Type):
    """`width` floats held in registers."""

    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(name=f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Return the address of `block[row]`, for a call with the arguments (block, row, lanes)."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, args[2].type.as_pointer()), [args[1]])


def _broadcast(builder: Any, scalar: Any, width: int) -> Any:
    first = builder.insert_element(
        ir.VectorType(scalar.type, width)(ir.Undefined), scalar, _INT32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, width)(None))


@intrinsic
def lanes_of(typing: Any, values: Any) -> Any:
    """Return the tuple `values` as lanes. A tuple's length is known at compile time."""
    lanes = Lanes(values.dtype, values.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(lanes)(ir.Undefined)
        for position, value in enumerate(cgutils.unpack_tuple(builder, args[0])):
            vector = builder.insert_element(vector, value, _INT32(position))
        return vector

    return lanes(values), emit


@intrinsic
def lane(typing: Any, lanes: Any, position: Any) -> Any:
    """Return `lanes[position]`."""
    return lanes.dtype(lanes, types.int64), lambda _, builder, __, args: builder.extract_element(
        *args
    )


@intrinsic
def load_four(typing: Any, values: Any, start: Any, like: Any) -> Any:
    """Return `values[start:start + 4]`, of any signed type, converted to the type of `like`."""
    lanes = Lanes(like.dtype, 4)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(values)(context, builder, args[0]).data, [args[1]])
        stored = ir.VectorType(context.get_value_type(values.dtype), 4)
        vector = builder.load(builder.bitcast(first, stored.as_pointer()), align=4)
        if isinstance(values.dtype, types.Integer):
            return builder.sitofp(vector, context.get_value_type(lanes))
        convert = builder.fpext if values.dtype.bitwidth < like.dtype.bitwidth else builder.fptrunc
        return convert(vector, context.get_value_type(lanes))

    return lanes(values, types.int64, like), emit


@intrinsic
def masked(typing: Any, lanes: Any, start: Any, stop: Any) -> Any:
    """Return `lanes` with zeros outside range(start, stop), without a branch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        positions = ir.VectorType(_INT32, lanes.width)(list(range(lanes.width)))
        low, high = (_broadcast(builder, bound, lanes.width) for bound in args[1:])
        inside = builder.and_(
            builder.icmp_signed(">=", positions, low), builder.icmp_signed("<", positions, high)
        )
        return builder.select(inside, args[0], args[0].type(None))

    return lanes(lanes, types.int32, types.int32), emit


@intrinsic
def load(typing: Any, block: Any, row: Any, like: Any) -> Any:
    """Return `block[row]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, args), align=4)

    return like(block, types.int64, like), emit


@intrinsic
def store(typing: Any, block: Any, row: Any, value: Any) -> Any:
    """Set `block[row] = value`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row_pointer(context, builder, signature, args), align=4)

    return types.void(block, types.int64, value), emit


@intrinsic
def prefetch(typing: Any, block: Any, row: Any, like: Any) -> Any:
    """Start fetching `block[row]`, unless it is under a cache line, where that does not pay."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = builder.bitcast(_row_pointer(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_close, data_cache = _INT32(0), _INT32(3), _INT32(1)
        for line in range(like.width * like.dtype.bitwidth // 8 // _CACHE_LINE):
            address = builder.gep(start, [_INT32(line * _CACHE_LINE)])
            builder.call(fetch, [address, read, keep_close, data_cache])

    return types.void(block, types.int64, like), emit


@intrinsic
def add_scaled(typing: Any, total: Any, scale: Any, value: Any) -> Any:
    """Return `total + scale * value`. The scalar `scale` is cast to the lanes' type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(_broadcast(builder, args[1], total.width), args[2], flags=_MAY_FUSE)
        return builder.fadd(args[0], product, flags=_MAY_FUSE)

    return total(total, total.dtype, value), emit
