# The object that is being followed, after one image. ~/follow chooses it.

uint8 NONE=0       # nobody is followed; reason says why
uint8 FOLLOWING=1  # surely in view
uint8 SEARCHING=2  # out of view, or the tracker is not sure: there is no box and no position

std_msgs/Header header  # the image's
string camera           # the name of that image's camera; empty if it has none
uint8 state
uint64 id               # the track's, for as long as the lock lasts; 0 with NONE
float64 confidence      # the chance that the box is the target. SEARCHING: that the likeliest track is
string reason           # NONE: not_chosen (since the node started), released, reset, time_went_back
vision_msgs/BoundingBox2D box  # pixels

bool has_bearing  # needs camera_info
float64 bearing   # radians from the camera's axis, positive to the left of the upright image

# These need depth, or camera_info and depth.target_frame. They are as in Track.msg.
bool has_position
string position_frame_id
geometry_msgs/Point position
float64[9] position_covariance
geometry_msgs/Vector3 velocity
float64 range  # metres from the camera, along the floor
