from promptjury.cli import main

main()
