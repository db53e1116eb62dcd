/**
 * Loads graphs and the plugins of their ops, and runs them.
 *
 * <p>Every failure is an {@link opforge.OpForgeException}. What is {@code AutoCloseable} holds
 * native memory: closing frees it once the calls in progress have ended, and the collector frees
 * what is never closed. Using or closing it again is an exception. All but the builders are safe to
 * use from many threads.
 */
package opforge;
