package opforge;

import static opforge.OpForgeException.required;

import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;

/**
 * The C API. An object is its address, an output is the address of its node and an index, and text
 * is bytes. Callers check what the C API cannot: that addresses are live and arrays are not null.
 */
final class Native {
  private static final Charset PATHS = Charset.forName(System.getProperty("native.encoding"));

  static {
    Path beside = besideTheJar();
    if (beside != null && Files.exists(beside)) {
      System.load(beside.toString());
    } else {
      System.loadLibrary("opforge_jni");
    }
  }

  private Native() {}

  private static Path besideTheJar() {
    CodeSource jar = Native.class.getProtectionDomain().getCodeSource();
    if (jar == null || jar.getLocation() == null) return null;
    if (!jar.getLocation().getProtocol().equals("file")) return null;
    try {
      return Path.of(jar.getLocation().toURI()).resolveSibling("libopforge_jni.so");
    } catch (URISyntaxException e) {
      return null;
    }
  }

  static byte[] bytes(String text) {
    return required(text, "a string").getBytes(StandardCharsets.UTF_8);
  }

  static byte[] bytes(Path path) {
    return required(path, "the path").toString().getBytes(PATHS);
  }

  static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  static native long loadLibrary(byte[] path, byte[] prefix);

  static native byte[][] libraryOps(long library);

  static native void unloadLibrary(long library);

  static native void deleteLibrary(long library);

  /** Allocates a tensor whose elements are not initialised. */
  static native long newTensor(int type, long[] shape);

  static native long newTextTensor(int type, long[] shape, byte[][] elements);

  /** Keeps the buffer reachable for as long as anything uses its memory. */
  static native long wrapTensor(int type, long[] shape, ByteBuffer buffer);

  static native long loadTensor(byte[] path);

  static native void saveTensor(long tensor, byte[] path);

  static native int tensorType(long tensor);

  static native long[] tensorShape(long tensor);

  /** Copies between a whole array of primitives and the tensor's bytes from an offset on. */
  static native void copy(long tensor, long offset, Object array, long size, boolean toArray);

  static native byte[] tensorText(long tensor, long index);

  static native ByteBuffer tensorBuffer(long tensor, int size);

  static native void deleteTensor(long tensor);

  static native long newGraph();

  static native long loadGraph(byte[] path);

  static native long loadSavedModel(byte[] folder, byte[] signature);

  /** The names of the signature's inputs, or of its outputs. */
  static native byte[][] signatureNames(long graph, boolean outputs);

  /** The tensors of the signature, in the order of {@link #signatureNames}. */
  static native long[] signatureTensors(long graph, boolean outputs);

  static native long parseGraph(byte[] content);

  static native void saveGraph(long graph, byte[] path);

  static native long findOperation(long graph, byte[] name);

  static native long[] findOutput(long graph, byte[] name);

  static native byte[] newScope(long graph, byte[] parent, byte[] name);

  /**
   * Adds a node. {@code names} holds the op, the scope, the node's name, the device and then the
   * attrs' names. Each attr is encoded as its kind, whether it is a list, and tensors. Shape and
   * tensor attrs have one tensor for each value, and other attrs have one tensor for all values. A
   * shape is a vector of sizes, or a scalar if its rank is unknown.
   */
  static native long addOperation(
      long graph, byte[][] names, int[] sizes, long[] inputs, long[] controls, long[][] attrs);

  static native long[] addGradients(long graph, byte[] scope, long[] ys, long[] xs);

  static native void deleteGraph(long graph);

  /** Returns the node's name and the name of its op. */
  static native byte[][] operationNames(long operation);

  /** For each output its type, its rank or -1, and its sizes. */
  static native long[][] operationOutputs(long operation);

  /** The indices [begin, end) of an output argument. */
  static native long[] outputRange(long operation, byte[] name);

  static native long newSession(
      long graph, byte[] target, byte[] executor, int numThreads, boolean softPlacement);

  /**
   * {@code words} has the fed outputs, the fetched outputs, the targets, the fed tensors, and then
   * room for the fetched tensors.
   */
  static native void run(long session, long[] words, int feeds, int fetches, int targets);

  static native void saveVariables(long session, byte[] path);

  static native void restoreVariables(long session, byte[] path);

  static native void deleteSession(long session);

  /** Called by the native library, every few milliseconds of a run. */
  static boolean isInterrupted() {
    return Thread.currentThread().isInterrupted();
  }
}
