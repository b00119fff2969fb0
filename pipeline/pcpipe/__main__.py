from pcpipe.cli import main

main()
