from pagerush.cli import main

main()
