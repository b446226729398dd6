from reticle.host.cli.main import main

main()
