package opforge;

import static opforge.OpForgeException.invalid;

import java.util.List;
import java.util.stream.IntStream;

/** A node of a graph. It never changes, and each node has exactly one Operation. */
public final class Operation {
  final Graph graph;
  final long address; // Valid while the graph, or a session of it, is open.
  final long[][] outputs;
  private final String name;
  private final String type;

  Operation(Graph graph, long address) {
    this.graph = graph;
    this.address = address;
    outputs = Native.operationOutputs(address);
    byte[][] names = Native.operationNames(address);
    name = Native.text(names[0]);
    type = Native.text(names[1]);
  }

  /** Returns the node's name, as in "input/Placeholder". */
  public String name() {
    return name;
  }

  /** Returns the name of the node's op, as in "MatMul". */
  public String type() {
    return type;
  }

  /** Returns the number of the node's output tensors. */
  public int numOutputs() {
    return outputs.length;
  }

  /** Returns the node's output tensor with this index. */
  public Output output(int index) {
    return new Output(this, index);
  }

  /** Returns the output that has this name in the op's spec. The output must be one tensor. */
  public Output output(String argument) {
    List<Output> all = outputs(argument);
    if (all.size() != 1) throw invalid(name + ": output '" + argument + "' is a list");
    return all.get(0);
  }

  /** Returns the new value of an optional mutable input, or null if the input was left out. */
  public Output optionalOutput(String argument) {
    return outputs(argument).isEmpty() ? null : output(argument);
  }

  /** The tensors of the output that has this name in the op's spec. */
  public List<Output> outputs(String argument) {
    long[] range = graph.handle.apply(open -> Native.outputRange(address, Native.bytes(argument)));
    return IntStream.range((int) range[0], (int) range[1]).mapToObj(this::output).toList();
  }

  @Override
  public String toString() {
    return name;
  }
}
