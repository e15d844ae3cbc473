import sys

from hat_tracker_ros.cli.main import main

if __name__ == "__main__":  # the processes of --jobs import this module again
    sys.exit(main())
