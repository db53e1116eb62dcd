"""`python -m opforge` is the `opforge` command."""

from _opforge_command import main

main()
