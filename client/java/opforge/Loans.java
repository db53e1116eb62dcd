package opforge;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps a tensor's memory alive while a buffer over it, or any view of the buffer, is reachable.
 */
final class Loans {
  private static final AtomicLong bytesLent = new AtomicLong();
  private static volatile long limit = Runtime.getRuntime().maxMemory();

  private Loans() {}

  static void lend(Handle tensor, ByteBuffer buffer) {
    long size = buffer.capacity();
    tensor.acquire();
    Handle.CLEANER.register(buffer, () -> {
      tensor.release();
      long left = bytesLent.addAndGet(-size);
      limit = Math.min(limit, left + Runtime.getRuntime().maxMemory());
    });
    // The garbage collector does not see this memory. As the JDK does for its own direct buffers,
    // ask for a collection once the lent memory has grown by the heap's maximum size.
    long lent = bytesLent.addAndGet(size);
    if (lent > limit) {
      limit = lent + Runtime.getRuntime().maxMemory();
      System.gc();
    }
  }
}
