"""The camera engine. It has no thread, clock or rclpy: the node and the command drive it."""
