#include "framework/binding/tangent_trace.h"

#include <utility>

#include "client/c/traces.h"

using namespace opforge;
using namespace opforge::c_api;

OF_Status* OF_TraceTangents(const OF_Op* op, const OF_Signature* signature,
                            const OF_TangentQuery* query, OF_GradientTrace** trace) {
  return Guard([&] {
    Required(trace, "trace") = nullptr;
    const OF_TangentQuery given = Whole(&Required(query, "query"));
    TracedUse use;
    OPFORGE_RETURN_IF_ERROR(use.Read(op, signature, given.inputs, given.output_shapes));
    const Span<uint8_t> moves = Array(given.has_tangent, use.node->num_inputs, "has_tangent");
    binding::GradientTrace traced;
    OPFORGE_RETURN_IF_ERROR(binding::TraceTangents(
        *use.ops, *use.node, {use.inputs, use.output_shapes, moves}, &traced));
    *trace = use.Publish(std::move(traced));
    return OkStatus();
  });
}
