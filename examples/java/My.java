import java.nio.file.Path;
import java.util.Arrays;
import opforge.DataType;
import opforge.Graph;
import opforge.Library;
import opforge.Ops;
import opforge.Output;
import opforge.Scope;
import opforge.Session;
import opforge.Tensor;

/** Calls the op of user_ops/my_op.cc through its generated wrapper. Usage: My my_op.so */
public final class My {
  private My() {}

  public static void main(String[] args) {
    try (Library library = Library.load(Path.of(args[0])); Graph graph = new Graph()) {
      System.out.println("loaded " + library.ops());
      Scope root = graph.scope();
      Output a = Ops.placeholder(root, DataType.INT32);
      Output b = MyOp.my(root, root.constant("my op!"), a);

      try (Session session = new Session(graph); Tensor value = Tensor.of(new int[] {3, 2});
           Session.Result result = session.runner().feed(a, value).fetch(b).run()) {
        System.out.println(Arrays.toString(result.get(0).toArray(int[].class)));
      }
    }
  }
}
