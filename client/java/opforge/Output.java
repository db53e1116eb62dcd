package opforge;

import static opforge.OpForgeException.invalid;
import static opforge.OpForgeException.required;

import java.util.Arrays;

/**
 * One output tensor of a node.
 *
 * @param operation The node.
 * @param index The tensor's index among the node's outputs.
 */
public record Output(Operation operation, int index) {
  /** Checks the index. */
  public Output {
    int count = required(operation, "the operation").numOutputs();
    if (index < 0 || index >= count) {
      throw invalid("there is no output " + operation + ":" + index + ": the node has " + count);
    }
  }

  /** Returns the type of the tensor's elements. */
  public DataType dataType() {
    return DataType.ofNumber(operation.outputs[index][0]);
  }

  /** Returns the tensor's shape, as far as it is known before a run. */
  public Shape shape() {
    long[] words = operation.outputs[index];
    return words[1] < 0 ? Shape.UNKNOWN : Shape.of(Arrays.copyOfRange(words, 2, words.length));
  }

  /** Returns the tensor's name, as in "input/Placeholder:0". */
  @Override
  public String toString() {
    return operation + ":" + index;
  }
}
