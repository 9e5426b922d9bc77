from grow_narrator.cli.app import main

main()
