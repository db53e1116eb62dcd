// The standard ops that no gradient flows through.

#include "opforge/op.h"

// It exists for this.
REGISTER_OP_NO_GRADIENT("StopGradient");

// They have no input.
REGISTER_OP_NO_GRADIENT("Const");
REGISTER_OP_NO_GRADIENT("Placeholder");
REGISTER_OP_NO_GRADIENT("NoOp");
REGISTER_OP_NO_GRADIENT("VariableV2");

// Their outputs do not depend on the elements of a floating-point input.
REGISTER_OP_NO_GRADIENT("Shape");
REGISTER_OP_NO_GRADIENT("Rank");
REGISTER_OP_NO_GRADIENT("Size");
REGISTER_OP_NO_GRADIENT("ZerosLike");
REGISTER_OP_NO_GRADIENT("OnesLike");
REGISTER_OP_NO_GRADIENT("BroadcastGradientArgs");
REGISTER_OP_NO_GRADIENT("ConcatOffset");
REGISTER_OP_NO_GRADIENT("InvertPermutation");
REGISTER_OP_NO_GRADIENT("OpForge>DrawSeed");
REGISTER_OP_NO_GRADIENT("RandomUniform");
REGISTER_OP_NO_GRADIENT("RandomStandardNormal");
REGISTER_OP_NO_GRADIENT("TruncatedNormal");

// They count, choose or compare.
REGISTER_OP_NO_GRADIENT("Range");
REGISTER_OP_NO_GRADIENT("ArgMax");
REGISTER_OP_NO_GRADIENT("Equal");
REGISTER_OP_NO_GRADIENT("NotEqual");
REGISTER_OP_NO_GRADIENT("Less");
REGISTER_OP_NO_GRADIENT("LessEqual");
REGISTER_OP_NO_GRADIENT("Greater");
REGISTER_OP_NO_GRADIENT("GreaterEqual");
REGISTER_OP_NO_GRADIENT("LogicalAnd");
REGISTER_OP_NO_GRADIENT("LogicalOr");
REGISTER_OP_NO_GRADIENT("LogicalNot");
REGISTER_OP_NO_GRADIENT("All");
REGISTER_OP_NO_GRADIENT("Any");
REGISTER_OP_NO_GRADIENT("Assert");

// They are constant between their steps.
REGISTER_OP_NO_GRADIENT("Floor");
REGISTER_OP_NO_GRADIENT("FloorDiv");

// It takes only integers.
REGISTER_OP_NO_GRADIENT("FloorMod");

// They change variables.
REGISTER_OP_NO_GRADIENT("Assign");
REGISTER_OP_NO_GRADIENT("AssignAdd");
REGISTER_OP_NO_GRADIENT("AssignSub");
REGISTER_OP_NO_GRADIENT("ApplyGradientDescent");
REGISTER_OP_NO_GRADIENT("ApplyMomentum");
REGISTER_OP_NO_GRADIENT("ApplyAdam");
