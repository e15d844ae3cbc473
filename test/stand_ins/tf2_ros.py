"""The part of tf2_ros that the node and its test use, for machines without the real one.

It knows only direct transforms, at exactly their stamps.
"""

from geometry_msgs.msg import TransformStamped
from rclpy.time import Time


class TransformException(Exception):  # noqa: N818
    pass


class Buffer:
    def __init__(self, cache_time=None, node=None):
        self._known = {}

    def set_transform(self, transform, authority="test"):
        stamp = Time.from_msg(transform.header.stamp).nanoseconds
        self._known[transform.header.frame_id, transform.child_frame_id, stamp] = transform

    def lookup_transform(self, target_frame, source_frame, time):
        if (key := (target_frame, source_frame, time.nanoseconds)) not in self._known:
            raise TransformException(f"{target_frame} is unknown at that time")
        return self._known[key]

    def clear(self):
        self._known.clear()


class TransformListener:
    def __init__(self, buffer, node):
        subscription = node.create_subscription(TransformStamped, "/tf", buffer.set_transform, 100)
        self.unregister = lambda: node.destroy_subscription(subscription)


class TransformBroadcaster:
    def __init__(self, node):
        self.pub_tf = node.create_publisher(TransformStamped, "/tf", 100)
        self.sendTransform = self.pub_tf.publish
