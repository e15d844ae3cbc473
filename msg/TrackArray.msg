# Every track after one image: seen, lost and just ended.

std_msgs/Header header  # the image's
Track[] tracks
