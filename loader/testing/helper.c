// A library that a plugin may depend on, and that is no plugin itself.

int Helper(void) __asm__("_ZN7helpers6HelperEv");
int Helper(void) { return 1; }
