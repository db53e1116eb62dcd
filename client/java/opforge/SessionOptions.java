package opforge;

import static opforge.OpForgeException.required;

/** The options of a {@link Session}. They never change: each method returns a changed copy. */
public final class SessionOptions {
  final String target;
  final String executor;
  final int numThreads;
  final boolean softPlacement;

  /** Makes the default options. */
  public SessionOptions() {
    this("", "", 0, false);
  }

  private SessionOptions(String target, String executor, int numThreads, boolean softPlacement) {
    this.target = required(target, "the target");
    this.executor = required(executor, "the executor");
    this.numThreads = numThreads;
    this.softPlacement = softPlacement;
  }

  /** Sets the target: empty for this process, or "grpc://host:port" for a cluster. */
  public SessionOptions withTarget(String target) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }

  /**
   * Sets the executor: "parallel", the default, or "inline", which runs all nodes on the calling
   * thread.
   */
  public SessionOptions withExecutor(String executor) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }

  /** Sets the number of threads. 0 means OPFORGE_NUM_THREADS, or else one for each CPU. */
  public SessionOptions withNumThreads(int numThreads) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }

  /**
   * Lets a node run elsewhere when its requested device is missing or has no kernel for it, as when
   * a model that was trained on a GPU is served without a GPU.
   */
  public SessionOptions withSoftPlacement(boolean softPlacement) {
    return new SessionOptions(target, executor, numThreads, softPlacement);
  }
}
