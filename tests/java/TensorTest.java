import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import opforge.DataType;
import opforge.Graph;
import opforge.Ops;
import opforge.Output;
import opforge.Session;
import opforge.Tensor;

final class TensorTest {
  private static Tensor through(Tensor value) {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Output x = Ops.placeholder(graph.scope(), value.dataType());
      return session.runner().feed(x, value).fetch(Ops.identity(graph.scope(), x)).run().get(0);
    }
  }

  private static ByteBuffer direct(int size) {
    return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
  }

  public static void arraysOfEveryTypeCross() {
    Object[] values = {new float[][] {{1.5f, 2, 3}, {4, 5, 6}}, new double[] {1e300},
        new byte[][] {{-1}, {2}}, new short[] {}, new int[][] {{}, {}},
        new long[][][][][][][] {{{{{{{Long.MIN_VALUE}, {1}}}}}}}, new boolean[] {true, false},
        new String[][] {{"", "\0\u00e9\ud83d\ude00"}}};
    for (Object value : values)
      Check.equal(through(Tensor.of(value)).toArray(value.getClass()), value);
    Check.equal(Tensor.of(values[0]).toArray(float[].class), new float[] {1.5f, 2, 3, 4, 5, 6});
    Check.equal(through(Tensor.of(7L)).toString(), "INT64[]");
    Check.equal(Tensor.of("a").toArray(String[].class), new String[] {"a"});
  }

  public static void otherTypesAreTheirBits() {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Tensor bytes = Tensor.of(DataType.UINT8, new long[] {2, 1}, new byte[] {-1, 2});
      Output wide = Ops.cast(graph.scope(), graph.scope().constant(bytes), DataType.INT32);
      Check.equal(session.runner().fetch(wide).run().get(0).toArray(int[][].class),
          new int[][] {{255}, {2}});
    }
    Tensor complex = Tensor.of(DataType.COMPLEX64, new long[] {2, 1}, new float[] {1, 2, 3, 4});
    Check.equal(through(complex).toArray(float[][].class), new float[][] {{1, 2}, {3, 4}});
    byte[][] raw = {{-1, 0}, {}};
    Check.equal(
        through(Tensor.of(DataType.STRING, new long[] {2}, raw)).toArray(byte[][].class), raw);
  }

  public static void whatIsNoTensorIsRefused() {
    Check.invalid("value[1] has length 1, but the first at that depth has 2",
        () -> Tensor.of(new int[][] {{1, 2}, {3}}));
    Check.invalid("value[0][0] is null", () -> Tensor.of(new int[][][] {{null}}));
    Check.invalid("a string is null", () -> Tensor.of(new String[] {null}));
    Check.invalid("is null", () -> Tensor.of(null));
    Check.invalid("made of java.lang.Object[]", () -> Tensor.of(new Object[] {1}));
    Check.invalid("made of char[]", () -> Tensor.of(new char[1]));
    Check.invalid("takes 3 values, but there are 2",
        () -> Tensor.of(DataType.INT32, new long[] {3}, new int[2]));
    Check.invalid(
        "no tensor can have", () -> Tensor.of(DataType.INT32, new long[] {-1, -1}, new int[1]));
    Check.invalid("no tensor can have",
        () -> Tensor.of(DataType.INT32, new long[] {1L << 32, 1L << 32}, new int[0]));
    Check.invalid("INT32 are int, not float", () -> Tensor.of(1).toArray(float[].class));
    Check.invalid(
        "INT32[1] does not fit int[][]", () -> Tensor.of(new int[1]).toArray(int[][].class));
    Check.invalid("strings has no buffer", () -> Tensor.of("a").buffer());
  }

  public static void aDirectBufferIsFedWithNoCopy() {
    ByteBuffer buffer = direct(12).position(4);
    Tensor tensor = Tensor.wrap(DataType.FLOAT, new long[] {1, 1, 1, 1, 1, 2}, buffer);
    buffer.putFloat(8, 5);
    Tensor result = through(tensor);
    buffer.putFloat(8, 6);
    Check.equal(tensor.toArray(float[].class), new float[] {0, 6});
    Check.equal(result.toArray(float[].class), new float[] {0, 5});
    Check.equal(
        through(Tensor.wrap(DataType.FLOAT, new long[] {0}, direct(0))).buffer().capacity(), 0);
  }

  public static void aBufferThatDoesNotFitIsRefused() {
    long[] one = {1};
    Check.invalid("must be direct", () -> Tensor.wrap(DataType.INT8, one, ByteBuffer.allocate(1)));
    Check.invalid(
        "nativeOrder", () -> Tensor.wrap(DataType.FLOAT, one, ByteBuffer.allocateDirect(4)));
    Check.invalid(
        "takes 4 bytes, but the buffer has 3", () -> Tensor.wrap(DataType.FLOAT, one, direct(3)));
    Check.invalid("aligned", () -> Tensor.wrap(DataType.FLOAT, one, direct(5).position(1)));
  }

  public static void aTensorsBufferIsItsOwnMemoryAndOutlivesIt() {
    Tensor tensor = Tensor.of(new float[] {1, 2});
    FloatBuffer view = tensor.buffer().asFloatBuffer().put(0, 9);
    Check.equal(tensor.toArray(float[].class), new float[] {9, 2});
    tensor.close();
    System.gc();
    for (int i = 0; i < 1000; i++) Tensor.of(new float[] {-1, -1}).close();
    Check.equal(view.get(0), 9f);
    Check.closed("Tensor", tensor::buffer);
    Check.closed("Tensor", () -> tensor.toArray(float[].class));
    Check.closed("Tensor", tensor::close);
  }

  public static void npyFilesComeBack() {
    Tensor.of(new short[][] {{1, 2}}).save(Path.of("a b.npy"));
    Check.equal(Tensor.load(Path.of("a b.npy")).toArray(short[][].class), new short[][] {{1, 2}});
  }
}
