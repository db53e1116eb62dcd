package opforge;

import static opforge.OpForgeException.required;

import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs a graph, nodes that are added later included, and holds its variables. It keeps the plugin
 * code that was loaded when it was made.
 */
public final class Session implements AutoCloseable {
  private final Graph graph;
  private final long graphAddress; // Acquired until the session is freed.
  private final Handle handle;

  /** Makes a session in this process, with OPFORGE_NUM_THREADS threads or else one for each CPU. */
  public Session(Graph graph) {
    this(graph, new SessionOptions());
  }

  /** Makes a session with these options. */
  public Session(Graph graph, SessionOptions options) {
    this.graph = required(graph, "the graph");
    required(options, "the SessionOptions");
    Handle owner = graph.handle;
    graphAddress = owner.acquire();
    try {
      long address = Native.newSession(graphAddress, Native.bytes(options.target),
          Native.bytes(options.executor), options.numThreads, options.softPlacement);
      handle = new Handle("Session", address, session -> {
        Native.deleteSession(session);
        owner.release();
      });
    } catch (RuntimeException e) {
      owner.release();
      throw e;
    }
  }

  /** Starts to describe a run. */
  public Runner runner() {
    return new Runner();
  }

  /** Writes every variable of the graph, by its node's name, as safetensors. */
  public void saveVariables(Path path) {
    handle.use(session -> Native.saveVariables(session, Native.bytes(path)));
  }

  /** Restores every variable of the graph from the file. On failure no variable changes. */
  public void restoreVariables(Path path) {
    handle.use(session -> Native.restoreVariables(session, Native.bytes(path)));
  }

  @Override
  public void close() {
    handle.close();
  }

  private Output find(String name) {
    return handle.apply(open -> graph.findOutput(graphAddress, name));
  }

  /** The feeds, fetches and targets of a run, which may be repeated. It is not thread-safe. */
  public final class Runner {
    private final List<Output> feeds = new ArrayList<>();
    private final List<Tensor> values = new ArrayList<>();
    private final List<Output> fetches = new ArrayList<>();
    private final List<Operation> targets = new ArrayList<>();

    private Runner() {}

    /** Feeds a tensor, replacing any earlier feed of it. The value is not copied or closed. */
    public Runner feed(Output output, Tensor value) {
      if (value == null)
        throw OpForgeException.invalid("the value fed to '" + output + "' is null");
      int index = feeds.indexOf(output);
      if (index >= 0) {
        values.set(index, value);
      } else {
        feeds.add(output);
        values.add(value);
      }
      return this;
    }

    /** Feeds a tensor by a name such as "node" or "node:1". */
    public Runner feed(String name, Tensor value) {
      return feed(find(name), value);
    }

    /** Asks for a tensor's value. */
    public Runner fetch(Output output) {
      fetches.add(output);
      return this;
    }

    /** Fetches a tensor by a name such as "node" or "node:1". */
    public Runner fetch(String name) {
      return fetch(find(name));
    }

    /** Runs a node for its effect. */
    public Runner target(Operation operation) {
      targets.add(operation);
      return this;
    }

    /** Runs the node with this name for its effect. */
    public Runner target(String name) {
      return target(handle.<Operation>apply(open -> graph.findOperation(graphAddress, name)));
    }

    /**
     * Runs the nodes that the fetches and targets need. If the thread is interrupted, the run stops
     * between two nodes with the code CANCELLED, and the thread stays interrupted.
     */
    public Result run() {
      long[] words = new long[3 * (feeds.size() + fetches.size()) + targets.size()];
      int next = graph.write(fetches, words, graph.write(feeds, words, 0));
      for (Operation target : targets) words[next++] = graph.addressOf(target);
      long session = handle.acquire();
      int held = 0;
      try {
        for (; held < values.size(); held++) words[next++] = values.get(held).handle.acquire();
        Native.run(session, words, feeds.size(), fetches.size(), targets.size());
      } finally {
        while (held > 0) values.get(--held).handle.release();
        handle.release();
      }
      Tensor[] tensors = new Tensor[fetches.size()];
      for (int i = 0; i < tensors.length; i++) tensors[i] = new Tensor(words[next++]);
      return new Result(tensors);
    }
  }

  /** Holds a tensor for each fetch. Closing the result closes the tensors that are still open. */
  public static final class Result extends AbstractList<Tensor> implements AutoCloseable {
    private final Tensor[] tensors;

    private Result(Tensor[] tensors) {
      this.tensors = tensors;
    }

    @Override
    public Tensor get(int index) {
      return tensors[index];
    }

    @Override
    public int size() {
      return tensors.length;
    }

    @Override
    public void close() {
      for (Tensor tensor : tensors) tensor.handle.tryClose();
    }
  }
}
