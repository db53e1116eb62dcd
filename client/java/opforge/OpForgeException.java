package opforge;

import java.nio.charset.StandardCharsets;

/** A failure of a kernel, of the runtime or of this package. */
public final class OpForgeException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kinds of failure, whose ordinals are gRPC's numbers. */
  public enum Code {
    OK,
    CANCELLED,
    UNKNOWN,
    INVALID_ARGUMENT,
    DEADLINE_EXCEEDED,
    NOT_FOUND,
    ALREADY_EXISTS,
    PERMISSION_DENIED,
    RESOURCE_EXHAUSTED,
    FAILED_PRECONDITION,
    ABORTED,
    OUT_OF_RANGE,
    UNIMPLEMENTED,
    INTERNAL,
    UNAVAILABLE,
    DATA_LOSS,
    UNAUTHENTICATED
  }

  private final Code code;

  OpForgeException(Code code, String message) {
    super(message);
    this.code = code;
  }

  /** Called by the native library. */
  OpForgeException(int code, byte[] message) {
    this(code > 0 && code < Code.values().length ? Code.values()[code] : Code.UNKNOWN,
        new String(message, StandardCharsets.UTF_8));
  }

  /** The kind of failure. */
  public Code code() {
    return code;
  }

  static OpForgeException invalid(String message) {
    return new OpForgeException(Code.INVALID_ARGUMENT, message);
  }

  static <T> T required(T value, String what) {
    if (value == null) throw invalid(what + " is null");
    return value;
  }
}
