package opforge;

import static opforge.OpForgeException.invalid;
import static opforge.OpForgeException.required;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** A scalar or nested arrays, viewed as a list of rows. The rows are the innermost arrays. */
final class Nested {
  final Class<?> item;
  final long[] shape;
  final List<Object> rows = new ArrayList<>();
  final int rowLength;

  /** Checks that the value is not ragged. With {@code bytesAreText}, a byte[] is one item. */
  Nested(Object value, boolean bytesAreText) {
    Class<?> type = required(value, "the value of a tensor").getClass();
    int rank = 0;
    for (; type.isArray() && !(bytesAreText && type == byte[].class); rank++) {
      type = type.getComponentType();
    }
    shape = new long[rank];
    if (rank == 0) {
      item = MethodType.methodType(type).unwrap().returnType();
      rows.add(Array.newInstance(item, 1));
      Array.set(rows.get(0), 0, value);
      rowLength = 1;
      return;
    }
    item = type;
    Object first = value;
    for (int depth = 0; depth < rank && first != null; depth++) {
      shape[depth] = Array.getLength(first);
      first = depth + 1 < rank && shape[depth] > 0 ? ((Object[]) first)[0] : null;
    }
    rowLength = (int) shape[rank - 1];
    String misfit = collect(value, 0);
    if (misfit != null) throw invalid("the arrays are ragged: value" + misfit);
  }

  long count() {
    return (long) rows.size() * rowLength;
  }

  /** Returns the indices of the first bad array and what is wrong with it, or null. */
  private String collect(Object array, int depth) {
    if (array == null) return " is null";
    int length = Array.getLength(array);
    if (length != shape[depth]) {
      return " has length " + length + ", but the first at that depth has " + shape[depth];
    }
    if (depth + 1 == shape.length) {
      rows.add(array);
      return null;
    }
    for (int i = 0; i < length; i++) {
      String misfit = collect(((Object[]) array)[i], depth + 1);
      if (misfit != null) return "[" + i + "]" + misfit;
    }
    return null;
  }

  /** Copies the rows, which are of primitives, to or from a tensor of their total size. */
  void copy(long tensor, DataType type, boolean toRows) {
    long size = (long) rowLength * type.itemSize;
    for (int i = 0; i < rows.size(); i++) Native.copy(tensor, i * size, rows.get(i), size, toRows);
  }

  byte[][] texts() {
    List<byte[]> texts = new ArrayList<>();
    for (Object row : rows) {
      for (Object text : (Object[]) row) {
        texts.add(text instanceof byte[] bytes ? bytes : Native.bytes((String) text));
      }
    }
    return texts.toArray(new byte[0][]);
  }

  void readTexts(long tensor) {
    long index = 0;
    for (Object row : rows) {
      for (int i = 0; i < rowLength; i++) {
        byte[] text = Native.tensorText(tensor, index++);
        ((Object[]) row)[i] = item == String.class ? Native.text(text) : text;
      }
    }
  }
}
