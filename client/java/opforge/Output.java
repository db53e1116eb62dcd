package opforge;

import static opforge.OpForgeException.invalid;
import static opforge.OpForgeException.required;

import java.util.Arrays;

/**
 * One tensor that a node gives.
 *
 * @param operation The node.
 * @param index Among the node's output tensors.
 */
public record Output(Operation operation, int index) {
  /** Checks the index. */
  public Output {
    int count = required(operation, "the operation").numOutputs();
    if (index < 0 || index >= count) {
      throw invalid("there is no output " + operation + ":" + index + ": the node has " + count);
    }
  }

  /** The type of its elements. */
  public DataType dataType() {
    return DataType.ofNumber(operation.outputs[index][0]);
  }

  /** What is known of its shape before a run. */
  public Shape shape() {
    long[] words = operation.outputs[index];
    return words[1] < 0 ? Shape.UNKNOWN : Shape.of(Arrays.copyOfRange(words, 2, words.length));
  }

  /** Its name, as in "input/Placeholder:0". */
  @Override
  public String toString() {
    return operation + ":" + index;
  }
}
