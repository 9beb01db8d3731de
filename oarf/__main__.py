from oarf.cli import main

main(prog_name="oarf")
