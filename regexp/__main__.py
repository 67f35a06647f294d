from regexp.cli.main import main

main()
