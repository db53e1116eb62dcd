package opforge;

import static opforge.OpForgeException.required;

/** For a {@link Session}. It never changes: each method gives a changed copy. */
public final class SessionOptions {
  final String target;
  final String executor;
  final int numThreads;
  final boolean softPlacement;

  /** The defaults. */
  public SessionOptions() {
    this("", "", 0, false);
  }

  private SessionOptions(String target, String executor, int numThreads, boolean softPlacement) {
    this.target = required(target, "the target");
    this.executor = required(executor, "the executor");
    this.numThreads = numThreads;
    this.softPlacement = softPlacement;
  }

  /** Empty for this process, or "grpc://host:port" for a cluster. */
  public SessionOptions withTarget(String target) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }

  /** "parallel", the default, or "inline", which runs all nodes on the calling thread. */
  public SessionOptions withExecutor(String executor) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }

  /** 0 for OPFORGE_NUM_THREADS, or else as many as the process has CPUs. */
  public SessionOptions withNumThreads(int numThreads) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }

  /**
   * Lets a node run elsewhere when the device that it asks for is missing or has no kernel for it,
   * as when a model that was trained on a GPU is served with none.
   */
  public SessionOptions withSoftPlacement(boolean softPlacement) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }
}
