import static opforge.OpForgeException.Code.CANCELLED;
import static opforge.OpForgeException.Code.NOT_FOUND;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import opforge.DataType;
import opforge.Graph;
import opforge.Library;
import opforge.Operation;
import opforge.Ops;
import opforge.Output;
import opforge.Scope;
import opforge.Session;
import opforge.SessionOptions;
import opforge.Shape;
import opforge.Tensor;

final class SessionTest {
  private static double scalar(Session.Runner runner) {
    try (Session.Result result = runner.run()) {
      return result.get(0).toArray(double[].class)[0];
    }
  }

  public static void aBadRunIsRefusedAndTheNextWorks() {
    Graph graph = new Graph();
    Output x = Ops.placeholder(graph.scope().withOpName("x"), DataType.DOUBLE);
    Session.Runner runner = new Session(graph).runner().fetch(Ops.neg(graph.scope(), x));
    Check.invalid("needs a value for placeholder 'x'", runner::run);
    Check.invalid("the value fed to 'x:0' is null", () -> runner.feed(x, null));
    Check.invalid("must have type double, but has type int32", runner.feed(x, Tensor.of(1))::run);
    Tensor gone = Tensor.of(1.0);
    gone.close();
    Check.closed("Tensor", runner.feed(x, gone)::run);
    Check.equal(scalar(runner.feed(x, Tensor.of(2.0))), -2.0);
    Check.invalid("belongs to another graph", runner.fetch(new Graph().scope().constant(1))::run);
  }

  public static void softPlacementOverlooksAMissingDevice() {
    Graph graph = new Graph();
    Output y = Ops.neg(graph.scope().withDevice("GPU:99"), graph.scope().constant(2.0));
    Check.invalid("With soft placement", new Session(graph).runner().fetch(y)::run);
    SessionOptions soft = new SessionOptions().withSoftPlacement(true).withExecutor("inline");
    Check.equal(scalar(new Session(graph, soft).runner().fetch(y)), -2.0);
  }

  public static void eachOptionReachesTheSession() {
    Graph graph = new Graph();
    SessionOptions none = new SessionOptions();
    Check.fails(NOT_FOUND, "nonesuch", () -> new Session(graph, none.withExecutor("nonesuch")));
    Check.fails(NOT_FOUND, "nowhere", () -> new Session(graph, none.withTarget("nowhere://")));
    Check.invalid("-1", () -> new Session(graph, none.withNumThreads(-1)));
    Check.invalid("is null", () -> new Session(graph, null));
  }

  public static void useAfterCloseAndASecondCloseAreRefused() {
    Graph graph = new Graph();
    Output c = graph.scope().constant(7.0);
    Session session = new Session(graph);
    graph.close();
    Check.closed("Graph", graph::close);
    Check.closed("Graph", () -> graph.scope().constant(1));
    Check.closed("Graph", () -> new Session(graph));
    Session.Runner runner = session.runner().fetch("Const");
    Check.equal(scalar(runner), 7.0);
    session.close();
    Check.closed("Session", session::close);
    Check.closed("Session", runner::run);
    Check.closed("Session", () -> runner.fetch("Const:0"));
    Check.equal(c + " " + c.shape(), "Const:0 []");
  }

  public static void aLineIsFittedAndItsVariableSaved() {
    Graph graph = new Graph();
    Scope root = graph.scope();
    Output w = Ops.variableV2(root, Shape.of(), DataType.DOUBLE);
    Output predicted = Ops.mul(root, root.constant(new double[] {1, 2}), w);
    Output loss = Ops.square(root, Ops.sub(root, predicted, root.constant(new double[] {3, 6})));
    Output gradient = root.gradients(List.of(loss), List.of(w)).get(0);
    Output step = Ops.applyGradientDescent(root, w, root.constant(0.05), gradient);
    try (Session session = new Session(graph);
         Session restored = new Session(graph, new SessionOptions().withNumThreads(1))) {
      session.runner().target(Ops.assign(root, w, root.constant(0.0)).operation()).run();
      Check.equal(scalar(session.runner().fetch(gradient)), -30.0);
      for (int i = 0; i < 50; i++) session.runner().target(step.operation()).run();
      session.saveVariables(Path.of("w.safetensors"));
      restored.restoreVariables(Path.of("w.safetensors"));
      Check.equal(Math.abs(scalar(restored.runner().fetch(w)) - 3) < 1e-9, true);
    }
  }

  public static void anInterruptStopsARun() {
    Library.load(Path.of("assorted.so")).close();
    Graph graph = new Graph();
    Operation last = Ops.noOp(graph.scope());
    // A minute of naps.
    for (int i = 0; i < 3000; i++)
      last = graph.scope().withControlDependencies(last).add("FileNap").build();
    Thread.currentThread().interrupt();
    Check.fails(CANCELLED, "stopped", new Session(graph).runner().target(last)::run);
    Check.equal(Thread.interrupted(), true);
  }

  public static void sixteenThreadsShareASessionUntilItIsClosed() throws Exception {
    Graph graph = new Graph();
    Output a = Ops.placeholder(graph.scope(), DataType.DOUBLE);
    Output b = Ops.placeholder(graph.scope(), DataType.DOUBLE);
    Output difference = Ops.sub(graph.scope(), a, b);
    Session session = new Session(graph);
    Tensor shared = Tensor.of(1.0);
    CountDownLatch warm = new CountDownLatch(5000);
    Runnable runForever = () -> {
      for (double i = 0;; i++) {
        warm.countDown();
        try (Tensor own = Tensor.of(i)) {
          Check.equal(
              scalar(session.runner().feed(a, own).feed(b, shared).fetch(difference)), i - 1);
        }
      }
    };
    List<FutureTask<Void>> tasks = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      tasks.add(new FutureTask<>(() -> Check.closed("Session", runForever), null));
      new Thread(tasks.get(i)).start();
    }
    warm.await();
    session.close();
    for (FutureTask<Void> task : tasks) task.get();
  }
}
