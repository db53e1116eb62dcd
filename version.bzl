"""OpForge's version, which the library reports and the installed package files state."""

VERSION = "0.1.0"
