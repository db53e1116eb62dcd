package opforge;

import static opforge.OpForgeException.invalid;
import static opforge.OpForgeException.required;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects a node's inputs, in the op's order, and its attrs. It is not thread-safe. */
public final class NodeBuilder {
  /** An optional attr, as generated wrappers take them. */
  public interface Attr {
    /** Returns the attr's name in the op's spec. */
    String name();

    /** Returns the value, in a form that {@link NodeBuilder#attr} takes. */
    Object value();
  }

  // OF_ATTR_INT is 1, and so on. A byte[] is a string too.
  private static final List<Class<?>> KINDS = List.of(long.class, float.class, boolean.class,
      String.class, DataType.class, Shape.class, Tensor.class, double.class);

  private final Scope scope;
  private final String op;
  private final List<Output> inputs = new ArrayList<>();
  private final List<Integer> sizes = new ArrayList<>();
  private final Map<String, Object> attrs = new LinkedHashMap<>();

  NodeBuilder(Scope scope, String op) {
    this.scope = scope;
    this.op = op;
  }

  /** Sets the next argument to one tensor. */
  public NodeBuilder input(Output input) {
    return inputs(Collections.singletonList(input));
  }

  /** Sets the next argument, which is optional. Null leaves the argument out. */
  public NodeBuilder optionalInput(Output input) {
    return input == null ? inputs(List.of()) : input(input);
  }

  /** Sets the next argument to a list of tensors. */
  public NodeBuilder inputs(List<Output> list) {
    inputs.addAll(required(list, op + ": input " + sizes.size()));
    sizes.add(list.size());
    return this;
  }

  /**
   * Sets an attr to a long, float, double, boolean, String, DataType, Shape or Tensor, or to an
   * array of one of those. A string may be a byte[].
   */
  public NodeBuilder attr(String name, Object value) {
    required(value, op + ": attr '" + name + "'");
    attrs.put(name, value instanceof Integer number ? Long.valueOf(number) : value);
    return this;
  }

  /** Sets several attrs. */
  public NodeBuilder attrs(Attr... all) {
    for (Attr attr : required(all, op + ": the options")) {
      attr(required(attr, op + ": an option").name(), attr.value());
    }
    return this;
  }

  /** Checks the node's attrs, types and shapes, and adds it. */
  public Operation build() {
    Graph graph = scope.graph;
    List<String> texts = new ArrayList<>(Arrays.asList(op, scope.prefix, scope.name, scope.device));
    texts.addAll(attrs.keySet());
    byte[][] names = texts.stream().map(Native::bytes).toArray(count -> new byte[count][]);
    int[] counts = sizes.stream().mapToInt(size -> size).toArray();
    long[] controls = scope.controls.stream().mapToLong(graph::addressOf).toArray();
    long[] words = graph.wordsOf(inputs);

    long open = graph.handle.acquire();
    List<Handle> held = new ArrayList<>(List.of(graph.handle));
    try {
      long[][] values = new long[attrs.size()][];
      int i = 0;
      for (String name : attrs.keySet()) values[i++] = encode(name, held);
      return graph.operationAt(Native.addOperation(open, names, counts, words, controls, values));
    } finally {
      held.forEach(Handle::release);
    }
  }

  /** Encodes an attr for {@link Native#addOperation}, and acquires the tensors that it uses. */
  private long[] encode(String name, List<Handle> held) {
    Object value = attrs.get(name);
    Nested nested = new Nested(value, true);
    int kind = 1 + KINDS.indexOf(nested.item == byte[].class ? String.class : nested.item);
    if (kind == 0 || nested.shape.length > 1) {
      throw invalid(op + ": attr '" + name
          + "' must be a long, float, double, boolean, String, DataType, Shape or Tensor, "
          + "or an array of one of those, but is " + value.getClass().getTypeName());
    }
    List<Long> words = new ArrayList<>(List.of((long) kind, (long) nested.shape.length));
    Object row = nested.rows.get(0);
    if (row instanceof Object[] items) {
      for (Object item : items) required(item, op + ": a value of attr '" + name + "'");
    }
    if (row instanceof Tensor[] tensors) {
      for (Tensor tensor : tensors) words.add(hold(tensor, held));
    } else if (row instanceof Shape[] shapes) {
      for (Shape shape : shapes)
        words.add(holdNew(Tensor.of(shape.rank() < 0 ? (Object) 0L : shape.sizes), held));
    } else if (row instanceof DataType[] types) {
      words.add(
          holdNew(Tensor.of(Arrays.stream(types).mapToInt(type -> type.number).toArray()), held));
    } else if (row instanceof byte[][] texts) {
      words.add(holdNew(Tensor.of(DataType.STRING, new long[] {texts.length}, texts), held));
    } else {
      words.add(holdNew(Tensor.of(row), held));
    }
    return words.stream().mapToLong(word -> word).toArray();
  }

  private static long hold(Tensor tensor, List<Handle> held) {
    long address = tensor.handle.acquire();
    held.add(tensor.handle);
    return address;
  }

  private static long holdNew(Tensor tensor, List<Handle> held) {
    try (tensor) {
      return hold(tensor, held);
    }
  }
}
