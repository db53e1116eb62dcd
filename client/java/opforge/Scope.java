package opforge;

import static opforge.OpForgeException.required;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where and how nodes are added to a graph. It never changes: its methods give changed copies. */
public final class Scope {
  final Graph graph;
  final String prefix;
  final String name;
  final String device;
  final List<Operation> controls;

  Scope(Graph graph, String prefix, String name, String device, List<Operation> controls) {
    this.graph = graph;
    this.prefix = prefix;
    this.name = name;
    this.device = device;
    this.controls = controls;
  }

  /** Returns a scope whose nodes are named "name/...". A second "input" becomes "input_1". */
  public Scope subScope(String name) {
    byte[] reserved =
        graph.handle.apply(open -> Native.newScope(open, Native.bytes(prefix), Native.bytes(name)));
    return new Scope(graph, Native.text(reserved), "", device, controls);
  }

  /** Gives nodes this name instead of their op's name. A second "x" becomes "x_1". */
  public Scope withOpName(String name) {
    return new Scope(graph, prefix, required(name, "the name"), device, controls);
  }

  /** Asks for a device, by any part of a name such as "/job:localhost/task:0/device:CPU:0". */
  public Scope withDevice(String device) {
    return new Scope(graph, prefix, name, required(device, "the device"), controls);
  }

  /**
   * Makes new nodes wait for these operations, as well as for this scope's control dependencies.
   */
  public Scope withControlDependencies(Operation... operations) {
    Stream<Operation> more = Arrays.stream(required(operations, "the operations"));
    return new Scope(graph, prefix, name, device, Stream.concat(controls.stream(), more).toList());
  }

  /** Starts a node of any op. {@link Ops} and generated wrappers do this for you. */
  public NodeBuilder add(String op) {
    return new NodeBuilder(this, op);
  }

  /** Adds a constant: a copy of a Tensor, or of anything that {@link Tensor#of(Object)} takes. */
  public Output constant(Object value) {
    if (value instanceof Tensor tensor) {
      return add("Const").attr("dtype", tensor.dataType()).attr("value", tensor).build().output(0);
    }
    try (Tensor tensor = Tensor.of(value)) {
      return constant(tensor);
    }
  }

  /**
   * Adds the nodes for the gradient of the sum of all elements of the ys. Returns one output for
   * each x, which is zeros if no y depends on that x.
   */
  public List<Output> gradients(List<Output> ys, List<Output> xs) {
    return graph.handle.apply(open -> {
      long[] words =
          Native.addGradients(open, Native.bytes(prefix), graph.wordsOf(ys), graph.wordsOf(xs));
      return IntStream.range(0, words.length / 2).mapToObj(i -> graph.outputAt(words, i)).toList();
    });
  }
}
