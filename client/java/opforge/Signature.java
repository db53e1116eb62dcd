package opforge;

import java.util.Map;

/**
 * The tensors of a SavedModel's signature. The maps cannot be changed.
 *
 * @param inputs the tensors to feed, in the order of their names
 * @param outputs the tensors to fetch, in the order of their names
 */
public record Signature(Map<String, Output> inputs, Map<String, Output> outputs) {}
