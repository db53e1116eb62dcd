import static opforge.OpForgeException.Code.NOT_FOUND;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import my.ops.Awkward;
import opforge.DataType;
import opforge.Graph;
import opforge.Library;
import opforge.Ops;
import opforge.Output;
import opforge.Scope;
import opforge.Session;
import opforge.Shape;
import opforge.Signature;
import opforge.Tensor;

final class GraphTest {
  public static void nodesAreNamedDescribedAndFound() {
    Graph graph = new Graph();
    Scope input = graph.scope().subScope("input");
    Output x = Ops.placeholder(input, DataType.INT8, Ops.placeholderShape(Shape.of(-1, 3)));
    Output y = Ops.placeholder(input, DataType.FLOAT);
    Output z = Ops.neg(graph.scope().subScope("input").withOpName("z"), y);
    Check.equal(
        List.of(x, y, z).toString(), "[input/Placeholder:0, input/Placeholder_1:0, input_1/z:0]");
    Check.equal(List.of(x.dataType(), x.shape(), y.shape(), z.operation().type()),
        List.of(DataType.INT8, Shape.of(-1, 3), Shape.UNKNOWN, "Neg"));
    Check.equal(graph.output("input_1/z"), z);
    Check.fails(NOT_FOUND, "Did you mean", () -> graph.operation("input/Placeholdr"));
  }

  public static void aBadNodeIsRefused() {
    Scope root = new Graph().scope();
    Output one = root.constant(1);
    Check.invalid("float", () -> Ops.addV2(root, one, root.constant(1f)));
    Check.invalid("belongs to another graph", () -> Ops.neg(new Graph().scope(), one));
    Check.invalid("is null", () -> Ops.neg(root, null));
    Check.invalid("attr 'dtype' is null", () -> Ops.placeholder(root, null));
    Check.invalid("is null", () -> Ops.noOp(root.withControlDependencies(one.operation(), null)));
    Check.invalid("no output Const:1", () -> one.operation().output(1));
    Check.invalid("but is long[][]", () -> root.add("NoOp").attr("a", new long[0][]).build());
    Check.fails(NOT_FOUND, "MatMul", () -> root.add("Matmul").build());
  }

  public static void aSavedModelIsServedThroughItsSignature() {
    Path folder = Path.of("saved_model");
    try (Graph graph = Graph.load(folder); Session session = new Session(graph)) {
      Signature signature = graph.signature();
      Check.equal(List.copyOf(signature.outputs().keySet()), List.of("column", "words", "x", "y"));
      Session.Result result =
          session.runner()
              .feed(signature.inputs().get("x"), Tensor.of(new float[][] {{1, 2}}))
              .feed(signature.inputs().get("ids"), Tensor.of(new int[] {2}))
              .fetch(signature.outputs().get("y"))
              .run();
      Check.equal(result.get(0).toArray(float[].class), new float[] {25.5f, 10.25f});
    }
    Check.equal(
        List.copyOf(Graph.load(folder, "count").signature().inputs().keySet()), List.of("n"));
    Check.fails(NOT_FOUND, "has no signature 'none'", () -> Graph.load(folder, "none"));
    Check.equal(new Graph().signature().inputs().size(), 0);
  }

  public static void aModelFromPythonIsServedWithItsPlugin() throws IOException {
    Path model = Path.of("fixtures/model.pb");
    Check.fails(NOT_FOUND, "load the plugin 'scale.so' first", () -> Graph.load(model));
    Check.fails(NOT_FOUND, "none.so", () -> Library.load(Path.of("none.so")));
    Library library = Library.load(Path.of("scale.so"));
    try (Graph graph = Graph.parse(Files.readAllBytes(model));
         Session session = new Session(graph)) {
      session.restoreVariables(Path.of("fixtures/model.safetensors"));
      library.unload();
      Session.Result result = session.runner()
                                  .feed("x", Tensor.of(new float[][] {{1, 2}}))
                                  .fetch("y")
                                  .target("tick")
                                  .run();
      Check.equal(result.get(0).toArray(float[].class), new float[] {19, 16, 0});
      Check.equal(session.runner().fetch("step").run().get(0).toArray(long[].class)[0], 8L);
    }
    library.close();
    Check.closed("Library", library::ops);
    Check.closed("Library", library::close);
    Check.equal(Library.load(Path.of("scale.so"), "v2").ops(), List.of("v2>FileScale"));
  }

  public static void wrappersTakeReservedNamesAndKeepOddDefaults() {
    Library.load(Path.of("awkward.so")).close();
    Graph graph = new Graph();
    Scope root = graph.scope();
    Output one = root.constant(1);
    Output plain = Awkward.reserved(root, one, root.constant(2), "a");
    Output given = Awkward.reserved(
        root, one, one, "", Awkward.reservedErrno(-1), Awkward.reservedName("\0\u00e9"));
    Session.Result result = new Session(graph).runner().fetch(plain).fetch(given).run();
    Check.equal(result.get(0).toArray(byte[][].class)[0],
        "1,2,a,7,*/ \"`\n\0\377 ??/ \\".getBytes(StandardCharsets.ISO_8859_1));
    Check.equal(result.get(1).toArray(String[].class)[0], "1,1,,-1,\0\u00e9");

    var split = Awkward.demoSplitRows(root, root.constant(new float[1][1]), 3);
    Check.equal(List.of(split.parts().size(), split.total().index()), List.of(3, 3));
    Check.equal(Awkward.conv1d(root, split.parts()).size(), 3);
    Check.equal(Awkward.conv1d_(root, List.of(one)).type(), "Conv1d");
  }

  public static void everyKindOfAttrArrivesAsFromPython() throws IOException {
    Library.load(Path.of("awkward.so")).close();
    Graph graph = new Graph();
    Awkward.kinds(graph.scope(), Tensor.of(new int[] {1, 2}), Awkward.kindsF(0.25f),
        Awkward.kindsB(false), Awkward.kindsDtype(DataType.UINT8),
        Awkward.kindsShape(Shape.of(1, 2, -1, 4, 5, 6)), Awkward.kindsInts(),
        Awkward.kindsFloats(1.5f, -2), Awkward.kindsBools(true, false),
        Awkward.kindsStrings("", "\u00e9\0"), Awkward.kindsTypes(DataType.BOOL, DataType.STRING),
        Awkward.kindsShapes(Shape.UNKNOWN, Shape.of(), Shape.of(0)),
        Awkward.kindsTensors(Tensor.of("a"), Tensor.of(new double[] {3})));
    graph.save(Path.of("saved.pbtxt"));
    Check.equal(Files.readString(Path.of("saved.pbtxt")), Files.readString(Path.of("kinds.pbtxt")));
  }
}
