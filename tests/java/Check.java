import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import opforge.OpForgeException;

/** Runs every public method of the classes that are named, and prints the name of each. */
public final class Check {
  private Check() {}

  public static void main(String[] classes) throws ReflectiveOperationException {
    for (String name : classes) {
      for (Method test : Class.forName(name).getDeclaredMethods()) {
        if (!Modifier.isPublic(test.getModifiers())) continue;
        test.invoke(null);
        System.out.println(test.getName());
      }
    }
  }

  static void equal(Object got, Object wanted) {
    if (Objects.deepEquals(got, wanted)) return;
    throw new AssertionError("got and wanted " + Arrays.deepToString(new Object[] {got, wanted}));
  }

  static void fails(OpForgeException.Code code, String message, Runnable action) {
    try {
      action.run();
    } catch (OpForgeException e) {
      if (e.code() == code && e.getMessage().contains(message)) return;
      throw new AssertionError("wanted " + code + " and '" + message + "', got " + e.code(), e);
    }
    throw new AssertionError("nothing failed with '" + message + "'");
  }

  static void invalid(String message, Runnable action) {
    fails(OpForgeException.Code.INVALID_ARGUMENT, message, action);
  }

  static void closed(String kind, Runnable action) {
    fails(OpForgeException.Code.FAILED_PRECONDITION, "the " + kind + " is closed", action);
  }
}
