/**
 * Loads graphs and the plugins of their ops, and runs them.
 *
 * <p>Every failure is an {@link opforge.OpForgeException}. Each {@code AutoCloseable} object holds
 * native memory. Closing the object frees the memory once the calls in progress have ended, and the
 * garbage collector frees an object that is never closed. Using a closed object, or closing it
 * again, throws an exception. Everything but the builders is safe to use from many threads.
 */
package opforge;
