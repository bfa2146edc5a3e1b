from icfsql.cli import main

main(prog_name="icfsql")
