package opforge;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** Owns a native object, and frees it once it is closed and nothing uses it. */
final class Handle {
  static final Cleaner CLEANER = Cleaner.create();
  private static final long CLOSED = Long.MIN_VALUE;

  private final String kind;
  private final long address;
  // Holds the CLOSED bit and the number of uses in progress.
  private final AtomicLong state = new AtomicLong();
  private final Cleaner.Cleanable cleanable;

  Handle(String kind, long address, LongConsumer delete) {
    this.kind = kind;
    this.address = address;
    this.cleanable = CLEANER.register(this, () -> delete.accept(address));
  }

  /** Gives the address, which is valid until the matching {@link #release}. */
  long acquire() {
    for (long seen = state.get(); seen >= 0; seen = state.get()) {
      if (state.compareAndSet(seen, seen + 1)) return address;
    }
    throw closed();
  }

  void release() {
    if (state.decrementAndGet() == CLOSED) cleanable.clean();
    Reference.reachabilityFence(this);
  }

  <T> T apply(LongFunction<T> function) {
    acquire();
    try {
      return function.apply(address);
    } finally {
      release();
    }
  }

  void use(LongConsumer action) {
    acquire();
    try {
      action.accept(address);
    } finally {
      release();
    }
  }

  /** Closes the handle. Returns false if it was closed already. */
  boolean tryClose() {
    long before = state.getAndUpdate(seen -> seen | CLOSED);
    if (before == 0) cleanable.clean();
    return before >= 0;
  }

  void close() {
    if (!tryClose()) throw closed();
  }

  private OpForgeException closed() {
    return new OpForgeException(
        OpForgeException.Code.FAILED_PRECONDITION, "the " + kind + " is closed");
  }
}
