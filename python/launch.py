"""How the assay program starts this package, which need not be installed."""

from assay.main import main

main()
