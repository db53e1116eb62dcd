package opforge;

import static opforge.OpForgeException.invalid;
import static opforge.OpForgeException.required;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;

/** A dense, row-major array in native memory. */
public final class Tensor implements AutoCloseable {
  final Handle handle;

  Tensor(long address) {
    handle = new Handle("Tensor", address, Native::deleteTensor);
  }

  /**
   * Copies a number, a boolean or a String, or nested arrays of primitives or of Strings, which
   * must not be ragged. Integers are signed, and a String becomes UTF-8.
   */
  public static Tensor of(Object value) {
    Nested nested = new Nested(value, false);
    DataType type = DataType.ofItem(nested.item);
    if (type == null) {
      throw invalid("a tensor cannot be made of " + value.getClass().getTypeName()
          + ": it takes a number, a boolean or a String, or arrays of primitives or of Strings");
    }
    return copyOf(type, nested.shape, nested);
  }

  /**
   * Makes a tensor from a copy of the elements, in a flat array or in nested arrays. Their number
   * must match the shape. A string may be a String or a byte[].
   */
  public static Tensor of(DataType type, long[] shape, Object elements) {
    boolean isText = required(type, "the type").item == String.class;
    Nested nested = new Nested(elements, isText);
    checkItem(type, nested.item);
    long[] sizes = required(shape, "the shape").clone();
    if (nested.count() != itemCount(type, sizes)) {
      throw invalid("%s%s takes %s values, but there are %s".formatted(
          type, Shape.of(sizes), itemCount(type, sizes), nested.count()));
    }
    return copyOf(type, sizes, nested);
  }

  /**
   * Lays a tensor over the remaining bytes of a direct buffer, with no copy. They must be in the
   * machine's byte order and aligned for the type. OpForge never writes to them.
   */
  public static Tensor wrap(DataType type, long[] shape, ByteBuffer buffer) {
    long[] sizes = required(shape, "the shape").clone();
    long size = byteSize(required(type, "the type"), sizes);
    if (!required(buffer, "the buffer").isDirect() || buffer.isReadOnly()) {
      throw invalid("the buffer must be direct and writable, as from ByteBuffer.allocateDirect");
    }
    if (type.itemSize > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      throw invalid("the buffer's order is " + buffer.order() + ": use ByteOrder.nativeOrder()");
    }
    ByteBuffer bytes = buffer.slice();
    if (bytes.capacity() != size) {
      throw invalid("%s%s takes %s bytes, but the buffer has %s remaining".formatted(
          type, Shape.of(sizes), size, bytes.capacity()));
    }
    if (size > 0 && bytes.alignmentOffset(0, type.itemSize) != 0) {
      throw invalid("the buffer's position must be aligned to " + type.itemSize + " bytes");
    }
    return new Tensor(Native.wrapTensor(type.number, sizes, bytes));
  }

  /** Reads a NumPy .npy file. */
  public static Tensor load(Path path) {
    return new Tensor(Native.loadTensor(Native.bytes(path)));
  }

  /** Writes a NumPy .npy file. */
  public void save(Path path) {
    handle.use(tensor -> Native.saveTensor(tensor, Native.bytes(path)));
  }

  /** The type of the elements. */
  public DataType dataType() {
    return handle.apply(tensor -> DataType.ofNumber(Native.tensorType(tensor)));
  }

  /** Returns the size of each dimension. */
  public long[] shape() {
    return handle.apply(Native::tensorShape);
  }

  /**
   * Copies the elements into a flat array, as with {@code float[].class}, or into arrays nested as
   * deep as the tensor's rank, as with {@code float[][].class}. A string may be a String or a
   * byte[].
   */
  public <T> T toArray(Class<T> arrayType) {
    DataType type = dataType();
    long[] shape = shape();
    boolean isText = type.item == String.class;
    Class<?> item = required(arrayType, "the array's type");
    int depth = 0;
    for (; item.isArray() && !(isText && item == byte[].class); depth++) {
      item = item.getComponentType();
    }
    checkItem(type, item);
    if (depth != 1 && (depth == 0 || depth != shape.length)) {
      throw invalid(this + " does not fit " + arrayType.getTypeName() + ": ask for a flat array");
    }
    long[] sizes = depth == 1 ? new long[] {itemCount(type, shape)} : shape;
    if (depth > 1) sizes[depth - 1] *= type.itemsPerElement();
    int[] lengths = new int[depth];
    for (int i = 0; i < depth; i++) lengths[i] = checkLength(sizes[i]);
    Object array = Array.newInstance(item, lengths);
    Nested nested = new Nested(array, isText);
    handle.use(isText ? nested::readTexts : tensor -> nested.copy(tensor, type, true));
    return arrayType.cast(array);
  }

  /**
   * Returns the tensor's own bytes, with no copy, in the machine's byte order. The buffer stays
   * valid after the tensor is closed, so the memory is then freed only when the garbage collector
   * finds the buffer unreachable.
   */
  public ByteBuffer buffer() {
    int size = checkLength(byteSize(dataType(), shape()));
    return handle.apply(tensor -> {
      ByteBuffer buffer = Native.tensorBuffer(tensor, size).order(ByteOrder.nativeOrder());
      Loans.lend(handle, buffer);
      return buffer;
    });
  }

  @Override
  public void close() {
    handle.close();
  }

  /** Returns the type and shape, as in "FLOAT[2,3]". */
  @Override
  public String toString() {
    try {
      return dataType().toString() + Shape.of(shape());
    } catch (OpForgeException e) {
      return "<" + e.getMessage() + ">";
    }
  }

  private static Tensor copyOf(DataType type, long[] shape, Nested nested) {
    if (type.item == String.class) {
      return new Tensor(Native.newTextTensor(type.number, shape, nested.texts()));
    }
    long tensor = Native.newTensor(type.number, shape);
    nested.copy(tensor, type, false);
    return new Tensor(tensor);
  }

  private static void checkItem(DataType type, Class<?> item) {
    if (item == type.item || (type.item == String.class && item == byte[].class)) return;
    throw invalid(
        "the elements of " + type + " are " + type.item.getName() + ", not " + item.getTypeName());
  }

  private static long itemCount(DataType type, long[] shape) {
    long count = type.itemsPerElement();
    for (long size : shape) {
      if (size < 0 || (size > 0 && count > Long.MAX_VALUE / 16 / size)) {
        throw invalid("no tensor can have the shape " + Arrays.toString(shape));
      }
      count *= size;
    }
    return count;
  }

  private static long byteSize(DataType type, long[] shape) {
    if (type.itemSize == 0) throw invalid("a tensor of strings has no buffer");
    return itemCount(type, shape) * type.itemSize;
  }

  private int checkLength(long length) {
    if (length > Integer.MAX_VALUE) throw invalid(this + " is too large for an array or a buffer");
    return (int) length;
  }
}
