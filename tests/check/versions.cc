// Two versions of a library: the new one is built with -DNEW. Each op has one change, and its name
// starts with "Breaks" if a saved graph may then fail or mean something else.

#include "plant.h"

#ifdef NEW
#define CHANGED(was, is) is
#else
#define CHANGED(was, is) was
#endif

namespace {

void Nothing(OpKernelContext* /*context*/) {}

#define KERNEL(op, ...) REGISTER_KERNEL_BUILDER(Name(op).__VA_ARGS__, FunctionOp<Nothing>)

REGISTER_OP("Same").Attr("k: int = 1").Input(CHANGED("x: float[N]", "x:float[ N ]"));
REGISTER_OP(CHANGED("BreaksByGoing", "Comes"));

REGISTER_OP("BreaksByDefault").Attr(CHANGED("k: int = 1", "k: int = 2"));
REGISTER_OP("BreaksByKind").Attr(CHANGED("k: int", "k: list(int)"));
REGISTER_OP("BreaksByMinimum").Attr(CHANGED("k: int >= 1", "k: int >= 2"));
REGISTER_OP("BreaksByChoice").Attr(CHANGED("mode: {'a', 'b'}", "mode: {'a'}"));
REGISTER_OP("BreaksByType").Attr(CHANGED("T: {float, int32}", "T: {float}")).Input("x: T");
REGISTER_OP("BreaksByLostAttr") CHANGED(.Attr("k: int = 1"), );
REGISTER_OP("BreaksByNewAttr") CHANGED(, .Attr("k: int"));
REGISTER_OP("GainsAttr") CHANGED(, .Attr("k: int = 1"));
REGISTER_OP("GainsChoice").Attr(CHANGED("mode: {'a'}", "mode: {'a', 'b'}"));

REGISTER_OP("WidensAttr").Attr(CHANGED("eps: float = 0.5", "eps: double = 0.5"));
REGISTER_OP("BreaksByNarrowAttr").Attr(CHANGED("eps: double", "eps: float"));

REGISTER_OP("GainsOptional").Input("x: float") CHANGED(, .Input("y: optional float"));
REGISTER_OP("AsksLess").Input(CHANGED("x: float", "x: optional strided float"));
REGISTER_OP("BreaksByRequiring").Input(CHANGED("x: optional float", "x: float"));
REGISTER_OP("BreaksByMutating").Input(CHANGED("x: float", "x: mutable float"));
REGISTER_OP("BreaksByMovedValue").Input("x: mutable float") CHANGED(, .Output("y: float"));
REGISTER_OP("BreaksByRandom") CHANGED(, .SetIsRandom());

REGISTER_OP("BreaksByNewInput").Input("x: float") CHANGED(, .Input("y: float"));
REGISTER_OP("BreaksByLostOutput").Output("x: float") CHANGED(.Output("y: float"), );
REGISTER_OP("BreaksByOrder")
    .Input(CHANGED("a: float", "b: float"))
    .Input(CHANGED("b: float", "a: float"));
REGISTER_OP("BreaksByOutputType").Output(CHANGED("y: int32", "y: int64"));
REGISTER_OP("BreaksByRef").Input(CHANGED("x: float", "x: Ref(float)"));
REGISTER_OP("BreaksByRank").Input(CHANGED("x: float", "x: float[N]"));
REGISTER_OP("BreaksByTiedSizes").Input("a: float[N]").Input(CHANGED("b: float[M]", "b: float[N]"));
REGISTER_OP("BreaksByTiedTypes")
CHANGED(.Input("a: float").Input("b: int32"), .Attr("T: type").Input("a: T").Input("b: T"));
REGISTER_OP("BreaksByOutputShape")
    .Input("x: float[N]")
    .Output(CHANGED("y: float[N]", "y: float[N + 1]"));
REGISTER_OP("Renames")
    .Input(CHANGED("x: float[N]", "z: float[M]"))
    .Output(CHANGED("y: float[2 * N]", "y: float[2 * M]"));
REGISTER_OP("Loosens").Input(CHANGED("x: float[N, 3]", "x: float[N, D]"));
REGISTER_OP("GainsOutput").Output("x: float") CHANGED(, .Output("y: float"));
REGISTER_OP("GainsList").Input("x: float") CHANGED(, .Attr("N: int >= 0").Input("more: N * float"));
REGISTER_OP("BecomesList") CHANGED(.Input("x: float"), .Attr("N: int").Input("x: N * float"));
REGISTER_OP("BreaksByTwoLists")
CHANGED(.Input("a: float").Input("b: float"),
        .Attr("N: int").Attr("M: int").Input("a: N * float").Input("b: M * float"));

REGISTER_OP("Generalises")
CHANGED(.Input("x: float").Output("y: float"),
        .Attr("T: {float, double}").Input("x: T").Output("y: T"));
KERNEL("Generalises", Device(DEVICE_CPU) CHANGED(, .TypeConstraint<float>("T")));

REGISTER_OP("BreaksByKernel").Attr("T: {float, double}").Input("x: T");
KERNEL("BreaksByKernel", Device(DEVICE_CPU) CHANGED(, .TypeConstraint<float>("T")));

REGISTER_OP("BreaksByDevice");
KERNEL("BreaksByDevice", Device(CHANGED(DEVICE_GPU, DEVICE_CPU)));

REGISTER_OP("RunsAnywhere");
KERNEL("RunsAnywhere", Device(CHANGED(DEVICE_CPU, DEVICE_DEFAULT)));

}  // namespace
