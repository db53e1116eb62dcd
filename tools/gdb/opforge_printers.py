"""Makes gdb print OpForge's tensors, views and shapes as their values.

Start gdb with `$(opforge flags --gdb)`, or `source` this file from ~/.gdbinit.
"""

import math
import re
import struct
from collections.abc import Callable

import gdb

# By the number of the dtype: its name, and the format of one element for `struct`.
DTYPES = {
    1: ("float", "f"),
    2: ("double", "d"),
    3: ("int32", "i"),
    4: ("uint8", "B"),
    5: ("int16", "h"),
    6: ("int8", "b"),
    7: ("string", ""),
    8: ("complex64", "ff"),
    9: ("int64", "q"),
    10: ("bool", "B"),
    14: ("bfloat16", "H"),
    17: ("uint16", "H"),
    18: ("complex128", "dd"),
    19: ("half", "e"),
    20: ("resource", ""),
    22: ("uint32", "I"),
    23: ("uint64", "Q"),
    24: ("float8_e5m2", "B"),
    25: ("float8_e4m3fn", "B"),
}
STRIDED = 4  # OF_TENSOR_STRIDED
INLINE_RANK, MAX_RANK = 5, 254
# Of a tensor with more elements than this, only the ends of each dimension are shown.
MOST_SHOWN_WHOLE, SHOWN_AT_EACH_END = 100, 3

Element = Callable[[int], str]


def decode(name: str, layout: str, data: bytes) -> str:
    parts = struct.unpack(layout, data)
    if name == "bfloat16":
        parts = struct.unpack("f", b"\0\0" + data)
    elif name == "float8_e5m2":
        parts = struct.unpack("e", b"\0" + data)
    elif name == "float8_e4m3fn":
        # Its bits are those of a half that is 256 times smaller.
        bits = (data[0] & 0x80) << 8 | (data[0] & 0x7F) << 7
        number = 256 * struct.unpack("e", struct.pack("H", bits))[0]
        parts = (float("nan") if data[0] & 0x7F == 0x7F else number,)
    texts = [f"{part:g}" if isinstance(part, float) else str(part) for part in parts]
    return texts[0] if len(texts) == 1 else f"({','.join(texts)})"


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def shape_text(sizes: list[int]) -> str:
    return f"[{','.join('?' if size < 0 else str(size) for size in sizes)}]"


def array_text(name: str, sizes: list[int], element: Element) -> str:
    """As in "float[2,3] [[1 2 3] [4 5 6]]", which is how `<<` prints a tensor."""
    is_large = math.prod(sizes) > MOST_SHOWN_WHOLE

    def slice_text(dimension: int, index: int) -> str:
        if dimension == len(sizes):
            return element(index)
        size, end = sizes[dimension], SHOWN_AT_EACH_END
        is_cut = is_large and size > 2 * end
        shown = [*range(end), *range(size - end, size)] if is_cut else range(size)
        texts = [slice_text(dimension + 1, index * size + i) for i in shown]
        return f"[{' '.join([*texts[:end], '...', *texts[end:]] if is_cut else texts)}]"

    values = slice_text(0, 0) if all(size > 0 for size in sizes) else "[]"
    return f"{name}{shape_text(sizes)} {values}"


def sizes_of(shape: gdb.Value) -> list[int]:
    rank = min(int(shape["rank"]), MAX_RANK)
    return [
        int(shape["inline_dims" if rank <= INLINE_RANK else "long_dims"][d]) for d in range(rank)
    ]


def offset_of(position: int, sizes: list[int], strides: gdb.Value | None) -> int:
    """From an element's place in row-major order to its place in memory."""
    if strides is None:
        return position
    offset = 0
    for d in reversed(range(len(sizes))):
        position, index = divmod(position, sizes[d])
        offset += index * int(strides[d])
    return offset


def tensor_text(value: gdb.Value) -> str:
    tensor = value["abi_"]
    if int(tensor["dtype"]) not in DTYPES:
        return "uninitialized tensor"
    (name, layout), sizes = DTYPES[int(tensor["dtype"])], sizes_of(tensor["shape"])
    if tensor["buffer"] and tensor["buffer"]["device"]:
        return f"{name}{shape_text(sizes)} (on a device)"
    data, size = int(tensor["data"]), struct.calcsize(layout)

    strides = None
    if tensor["maker_bits"] == STRIDED:
        # The pointer follows the OF_Buffer in an OF_StridedBuffer.
        strides = (tensor["buffer"] + 1).cast(gdb.lookup_type("long").pointer().pointer())[0]

    def number(i: int) -> str:
        return decode(name, layout, read(data + offset_of(i, sizes, strides) * size, size))

    def text(i: int) -> str:
        element = gdb.lookup_type("std::string" if tensor["maker_bits"] else "OF_String")
        return str(tensor["data"].cast(element.pointer())[i])

    return array_text(name, sizes, number if layout else text)


def pointer_text(data: gdb.Value, sizes: list[int], strides: gdb.Value | None = None) -> str:
    element = data.type.strip_typedefs().target().strip_typedefs().unqualified()
    is_float = element.code == gdb.TYPE_CODE_FLT
    name = str(element).removeprefix("opforge::").removeprefix("Eigen::")

    def number(i: int) -> str:
        value = data[offset_of(i, sizes, strides)]
        return f"{float(value):g}" if is_float else str(value)

    return array_text(name, sizes, number)


def view_text(value: gdb.Value) -> str:
    rank = int(value.type.strip_typedefs().template_argument(1))
    strides = value["strides_"] if "StridedView<" in str(value.type.strip_typedefs()) else None
    return pointer_text(value["data_"], [int(value["sizes_"][d]) for d in range(rank)], strides)


def eigen_map_text(value: gdb.Value) -> str:
    plain = value.type.strip_typedefs().template_argument(0).strip_typedefs().unqualified()
    rank, index = int(plain.template_argument(1)), plain.template_argument(3)
    sizes = value["m_dimensions"].address.cast(index.pointer())
    return pointer_text(value["m_data"], [int(sizes[d]) for d in range(rank)])


def narrow_float_text(value: gdb.Value) -> str:
    name = str(value.type.strip_typedefs()).rpartition("::")[2]
    bits = value
    while bits.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:  # Eigen has base classes.
        fields = bits.type.strip_typedefs().fields()
        bits = bits[next(field for field in fields if hasattr(field, "bitpos"))]
    return decode(name, "e" if name == "half" else "H", struct.pack("H", int(bits)))


def float8_text(value: gdb.Value) -> str:
    name = "float8_e5m2" if value.type.strip_typedefs().template_argument(1) else "float8_e4m3fn"
    return decode(name, "B", bytes([int(value["bits_"])]))


def tensor_shape_text(value: gdb.Value) -> str:
    return "<unknown>" if value["abi_"]["rank"] < 0 else shape_text(sizes_of(value["abi_"]))


# By a pattern for the name of the type. Eigen's maps are a ported TensorFlow op's views.
PRINTERS = {
    r"(opforge|tensorflow)::Tensor": tensor_text,
    r"(opforge|tensorflow)::(Partial)?TensorShape": tensor_shape_text,
    r"opforge::(Tensor|Strided)View<.*>": view_text,
    r"(opforge::detail::MapOf|Eigen::TensorMap)<Eigen::Tensor<.*, \d+, 1, \w+>.*>": eigen_map_text,
    r"(opforge|Eigen)::(half|bfloat16)": narrow_float_text,
    r"opforge::detail::Float8<.*>": float8_text,
}


class Printer:
    def __init__(self, describe: Callable[[gdb.Value], str], value: gdb.Value) -> None:
        self._describe, self._value = describe, value

    def to_string(self) -> str:
        try:
            return self._describe(self._value)
        except gdb.error as error:  # As for a variable that is not yet initialised.
            return f"<{error}>"


def find_printer(value: gdb.Value) -> Printer | None:
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    name = value.type.strip_typedefs().unqualified().tag or ""
    for pattern, describe in PRINTERS.items():
        if re.fullmatch(pattern, name):
            return Printer(describe, value)
    return None


gdb.pretty_printers.append(find_printer)
