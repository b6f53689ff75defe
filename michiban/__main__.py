from michiban.cli import main

main()
