"""`python -m vocalsift` is the `vocalsift` command."""

from vocalsift.cli import main

main(prog_name="vocalsift")
