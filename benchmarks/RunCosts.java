import java.nio.file.Path;
import java.util.Scanner;
import opforge.DataType;
import opforge.Graph;
import opforge.Library;
import opforge.Ops;
import opforge.Output;
import opforge.Session;
import opforge.Tensor;

/**
 * Times a one-node graph for suites/clients.py. Each line of input is a request and a number of
 * runs, and is answered with the nanoseconds for one run.
 */
public final class RunCosts {
  private final Graph graph = new Graph();
  private final Output x = Ops.placeholder(graph.scope(), DataType.FLOAT);
  private final Output y = graph.scope().add("Twice").input(x).build().output(0);
  private final Session session = new Session(graph);
  private final Tensor input = Tensor.of(new float[] {3, 2});

  private RunCosts() {}

  private void run() {
    session.runner().feed(x, input).fetch(y).run().close();
  }

  private void serve() {
    try (Tensor value = Tensor.of(new float[] {3, 2});
         Session.Result result = session.runner().feed(x, value).fetch(y).run()) {
      if (result.get(0).toArray(float[].class)[0] != 6) throw new AssertionError("wrong result");
    }
  }

  public static void main(String[] args) {
    Library.load(Path.of(args[0])).close();
    RunCosts costs = new RunCosts();
    for (Scanner requests = new Scanner(System.in); requests.hasNext();) {
      String request = requests.next();
      long count = Long.parseLong(requests.next());
      if (request.equals("pid")) {
        System.out.println(ProcessHandle.current().pid());
        continue;
      }
      Runnable once = request.equals("run") ? costs::run : costs::serve;
      long start = System.nanoTime();
      for (long i = 0; i < count; i++) once.run();
      System.out.println((double) (System.nanoTime() - start) / count);
    }
  }
}
