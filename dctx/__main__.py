from dctx.cli import main

main()
