from grow_narrator.cli.main import main

main()
