package opforge;

import static opforge.OpForgeException.invalid;
import static opforge.OpForgeException.required;

import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A set of nodes, which only grows. Its sessions keep working after it is closed. */
public final class Graph implements AutoCloseable {
  final Handle handle;
  private final Map<Long, Operation> operations = new ConcurrentHashMap<>();
  private final Map<String, Output> outputsByName = new ConcurrentHashMap<>();

  /** Makes an empty graph. */
  public Graph() {
    this(Native.newGraph());
  }

  private Graph(long address) {
    handle = new Handle("Graph", address, Native::deleteGraph);
  }

  /**
   * Reads a file, binary or text, that OpForge saved or TensorFlow froze, or the signature
   * "serving_default" of a SavedModel's folder. Load the plugins of its ops first.
   */
  public static Graph load(Path path) {
    return new Graph(Native.loadGraph(Native.bytes(path)));
  }

  /** Reads one signature of a SavedModel's folder, with the values of its variables. */
  public static Graph load(Path folder, String signature) {
    return new Graph(Native.loadSavedModel(Native.bytes(folder), Native.bytes(signature)));
  }

  /** Reads the content of a graph's file. */
  public static Graph parse(byte[] content) {
    return new Graph(Native.parseGraph(required(content, "the content")));
  }

  /**
   * Writes a protobuf that TensorFlow reads too: text if the name ends in ".pbtxt", else binary.
   */
  public void save(Path path) {
    handle.use(graph -> Native.saveGraph(graph, Native.bytes(path)));
  }

  /** Returns the root scope, for adding nodes. */
  public Scope scope() {
    return new Scope(this, "", "", "", List.of());
  }

  /** Finds the node with this name. If there is none, the exception suggests similar names. */
  public Operation operation(String name) {
    return handle.apply(graph -> findOperation(graph, name));
  }

  /**
   * Finds a tensor by a name such as "node:1", or "node" for the node's first output. If there is
   * none, the exception suggests similar names.
   */
  public Output output(String name) {
    return handle.apply(graph -> findOutput(graph, name));
  }

  /**
   * Returns the signature that the graph was loaded with. It is empty unless the graph came from a
   * SavedModel.
   */
  public Signature signature() {
    return handle.apply(graph -> new Signature(named(graph, false), named(graph, true)));
  }

  @Override
  public void close() {
    handle.close();
  }

  // The methods below require the caller to hold the handle.

  Operation findOperation(long graph, String name) {
    return operationAt(Native.findOperation(graph, Native.bytes(name)));
  }

  Output findOutput(long graph, String name) {
    Output output = outputsByName.get(required(name, "the name"));
    if (output == null) {
      output = outputAt(Native.findOutput(graph, Native.bytes(name)), 0);
      outputsByName.put(name, output);
    }
    return output;
  }

  private Map<String, Output> named(long graph, boolean outputs) {
    byte[][] names = Native.signatureNames(graph, outputs);
    long[] words = Native.signatureTensors(graph, outputs);
    Map<String, Output> named = new LinkedHashMap<>();
    for (int i = 0; i < names.length; i++) {
      named.put(Native.text(names[i]), outputAt(words, i));
    }
    return Collections.unmodifiableMap(named);
  }

  Operation operationAt(long address) {
    return operations.computeIfAbsent(address, key -> new Operation(this, key));
  }

  Output outputAt(long[] words, int i) {
    return operationAt(words[2 * i]).output((int) words[2 * i + 1]);
  }

  /**
   * Returns a node's address. Nodes reach C only through this check, so C never gets the address of
   * a node whose graph has been freed.
   */
  long addressOf(Operation operation) {
    if (required(operation, "an operation").graph != this) {
      throw invalid("node '" + operation + "' belongs to another graph");
    }
    return operation.address;
  }

  /** Writes two words for each output, and gives the index after them. */
  int write(List<Output> outputs, long[] words, int index) {
    for (Output output : outputs) {
      words[index++] = addressOf(required(output, "an output").operation());
      words[index++] = output.index();
    }
    return index;
  }

  long[] wordsOf(List<Output> outputs) {
    long[] words = new long[2 * required(outputs, "a list of outputs").size()];
    write(outputs, words, 0);
    return words;
  }
}
