package opforge;

/**
 * The type of a tensor's elements. Where Java has no such type, an array holds the bits: unsigned
 * integers as signed ones, HALF and BFLOAT16 as shorts, 8-bit floats as bytes, and a complex number
 * as two parts.
 */
public enum DataType {
  FLOAT(1, float.class, 4),
  DOUBLE(2, double.class, 8),
  INT8(6, byte.class, 1),
  INT16(5, short.class, 2),
  INT32(3, int.class, 4),
  INT64(9, long.class, 8),
  BOOL(10, boolean.class, 1),
  STRING(7, String.class, 0),
  UINT8(4, byte.class, 1),
  UINT16(17, short.class, 2),
  UINT32(22, int.class, 4),
  UINT64(23, long.class, 8),
  HALF(19, short.class, 2),
  BFLOAT16(14, short.class, 2),
  FLOAT8_E4M3FN(25, byte.class, 1),
  FLOAT8_E5M2(24, byte.class, 1),
  COMPLEX64(8, float.class, 4),
  COMPLEX128(18, double.class, 8),
  /** An element is a string: the name of a session's resource. */
  RESOURCE(20, String.class, 0);

  private static final DataType[] ALL = values();

  final int number;
  // The item type of a Java array of this type, and the size of one item in bytes.
  final Class<?> item;
  final int itemSize;

  DataType(int number, Class<?> item, int itemSize) {
    this.number = number;
    this.item = item;
    this.itemSize = itemSize;
  }

  int itemsPerElement() {
    return this == COMPLEX64 || this == COMPLEX128 ? 2 : 1;
  }

  static DataType ofNumber(long number) {
    for (DataType type : ALL) {
      if (type.number == number) return type;
    }
    throw new OpForgeException(
        OpForgeException.Code.UNIMPLEMENTED, "this jar is older than the type numbered " + number);
  }

  /** Returns the first type whose arrays have items of this class, or null. */
  static DataType ofItem(Class<?> item) {
    for (DataType type : ALL) {
      if (type.item == item) return type;
    }
    return null;
  }
}
