# Every track after one image: seen, lost and just ended.

std_msgs/Header header    # the image's
Track[] tracks
string position_frame_id  # of the tracks' positions and velocities in metres; empty without depth
