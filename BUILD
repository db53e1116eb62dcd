# OpForge. `./dev help` lists what can be built, and docs/building.md explains it.
