"""`python -m vocalsift` is the `vocalsift` command."""

from vocalsift.cli.main import main

main(prog_name="vocalsift")
