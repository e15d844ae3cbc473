import sys

from hat_tracker_ros.cli.main import main

sys.exit(main())
