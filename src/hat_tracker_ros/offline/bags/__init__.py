"""ROS 1 and ROS 2 bags, with no ROS installed. Importing this needs the `bags` extra."""

from hat_tracker_ros.errors import require_extra

require_extra("bags", "reading or writing a bag", "rosbags")
