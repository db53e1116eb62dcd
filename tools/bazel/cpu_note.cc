#include "opforge/sdk/cpu_note.h"
