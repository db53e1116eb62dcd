package opforge;

import static opforge.OpForgeException.invalid;
import static opforge.OpForgeException.required;

import java.nio.file.Path;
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
   * Reads a file, binary or text, that OpForge saved or TensorFlow froze. Load the plugins of its
   * ops first.
   */
  public static Graph load(Path path) {
    return new Graph(Native.loadGraph(Native.bytes(path)));
  }

  /** The same for the content of a file. */
  public static Graph parse(byte[] content) {
    return new Graph(Native.parseGraph(required(content, "the content")));
  }

  /**
   * Writes a protobuf that TensorFlow reads too: text if the name ends in ".pbtxt", else binary.
   */
  public void save(Path path) {
    handle.use(graph -> Native.saveGraph(graph, Native.bytes(path)));
  }

  /** The root scope, for adding nodes. */
  public Scope scope() {
    return new Scope(this, "", "", "", List.of());
  }

  /** Finds a node. The exception suggests near names. */
  public Operation operation(String name) {
    return handle.apply(graph -> findOperation(graph, name));
  }

  /** Finds "node:1", or "node" for its first output. The exception suggests near names. */
  public Output output(String name) {
    return handle.apply(graph -> findOutput(graph, name));
  }

  @Override
  public void close() {
    handle.close();
  }

  // The rest is for callers that hold the handle.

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

  Operation operationAt(long address) {
    return operations.computeIfAbsent(address, key -> new Operation(this, key));
  }

  Output outputAt(long[] words, int i) {
    return operationAt(words[2 * i]).output((int) words[2 * i + 1]);
  }

  /** The only way for a node to reach C, so the address of one whose graph is gone never does. */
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
