// The hint that a thread is waiting in a loop.

#ifndef OPFORGE_FRAMEWORK_HOST_CPU_SPIN_H_
#define OPFORGE_FRAMEWORK_HOST_CPU_SPIN_H_

namespace opforge::host {

// Idles for some dozens of cycles. It orders no memory access.
inline void PauseInSpin() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  __asm__ volatile("isb");  // Most Arm cores treat `yield` as no instruction at all.
#endif
}

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_CPU_SPIN_H_
