package opforge;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** A loaded plugin. Its ops stay until {@link #unload}, whether or not this is closed. */
public final class Library implements AutoCloseable {
  private final Handle handle;

  private Library(long address) {
    handle = new Handle("Library", address, Native::deleteLibrary);
  }

  /**
   * Registers all of a plugin's ops, or none. Loading the same bytes again is harmless. A plugin is
   * native code, with all the rights of the process.
   */
  public static Library load(Path path) {
    return load(path, "");
  }

  /** Like {@link #load(Path)}, but registers each op as "prefix&gt;Op". */
  public static Library load(Path path, String prefix) {
    return new Library(Native.loadLibrary(Native.bytes(path), Native.bytes(prefix)));
  }

  /** Returns the sorted names of the ops that the plugin defines. */
  public List<String> ops() {
    return Arrays.stream(handle.apply(Native::libraryOps)).map(Native::text).toList();
  }

  /**
   * Unregisters the plugin's ops, so that another version can be loaded. Graphs and sessions that
   * use them keep working.
   */
  public void unload() {
    handle.use(Native::unloadLibrary);
  }

  @Override
  public void close() {
    handle.close();
  }
}
