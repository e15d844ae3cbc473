"""ROS messages to and from arrays, without importing ROS."""
