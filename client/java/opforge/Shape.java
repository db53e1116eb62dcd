package opforge;

import static opforge.OpForgeException.required;

import java.util.Arrays;
import java.util.stream.Collectors;

/** What is known of a tensor's shape before a run. */
public final class Shape {
  /** A shape of any rank. */
  public static final Shape UNKNOWN = new Shape(null);

  final long[] sizes; // Null if the rank is unknown.

  private Shape(long[] sizes) {
    this.sizes = sizes;
  }

  /** Returns the shape with these sizes. A size of -1 is unknown. */
  public static Shape of(long... sizes) {
    return new Shape(required(sizes, "the sizes").clone());
  }

  /** The number of dimensions, or -1 if that is unknown. */
  public int rank() {
    return sizes == null ? -1 : sizes.length;
  }

  /** The size of a dimension, or -1 if it is unknown or there is no such dimension. */
  public long size(int dimension) {
    return dimension >= 0 && dimension < rank() ? sizes[dimension] : -1;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Shape shape && Arrays.equals(sizes, shape.sizes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sizes);
  }

  /** Returns the shape as text, as in "[?,3]". */
  @Override
  public String toString() {
    if (sizes == null) return "<unknown>";
    return Arrays.stream(sizes)
        .mapToObj(size -> size == -1 ? "?" : Long.toString(size))
        .collect(Collectors.joining(",", "[", "]"));
  }
}
