# The types that rosbags lacks, as a bag embeds them. A test holds them equal to the .msg files.
std_msgs/Header header
Track[] tracks
string position_frame_id
================================================================================
MSG: hat_tracker_ros/Track
uint8 TRACKED=1
uint8 LOST=2
uint8 ENDED=3
uint64 id
uint8 state
string class_id
float64 score
vision_msgs/BoundingBox2D box
vision_msgs/BoundingBox2D predicted_box
float64 velocity_x
float64 velocity_y
float64 age
float64 time_since_seen
bool has_position
geometry_msgs/Point position
float64[9] position_covariance
geometry_msgs/Vector3 velocity
float64[9] velocity_covariance
float64 time_since_depth
================================================================================
MSG: hat_tracker_ros/Target
uint8 NONE=0
uint8 FOLLOWING=1
uint8 SEARCHING=2
std_msgs/Header header
string camera
uint8 state
uint64 id
float64 confidence
string reason
vision_msgs/BoundingBox2D box
bool has_bearing
float64 bearing
bool has_position
string position_frame_id
geometry_msgs/Point position
float64[9] position_covariance
geometry_msgs/Vector3 velocity
float64 range
================================================================================
MSG: hat_tracker_ros/TrackEvent
uint8 BORN=1
uint8 RETURNED=2
uint8 RENAMED=3
uint8 ENDED=4
std_msgs/Header header
uint8 kind
uint64 id
uint64 previous_id
string class_id
string reason
================================================================================
MSG: vision_msgs/BoundingBox2D
Pose2D center
float64 size_x
float64 size_y
================================================================================
MSG: vision_msgs/BoundingBox3D
geometry_msgs/Pose center
geometry_msgs/Vector3 size
================================================================================
MSG: vision_msgs/Detection2D
std_msgs/Header header
ObjectHypothesisWithPose[] results
BoundingBox2D bbox
string id
================================================================================
MSG: vision_msgs/Detection2DArray
std_msgs/Header header
Detection2D[] detections
================================================================================
MSG: vision_msgs/Detection3D
std_msgs/Header header
ObjectHypothesisWithPose[] results
BoundingBox3D bbox
string id
================================================================================
MSG: vision_msgs/Detection3DArray
std_msgs/Header header
Detection3D[] detections
================================================================================
MSG: vision_msgs/ObjectHypothesis
string class_id
float64 score
================================================================================
MSG: vision_msgs/ObjectHypothesisWithPose
ObjectHypothesis hypothesis
geometry_msgs/PoseWithCovariance pose
================================================================================
MSG: vision_msgs/Point2D
float64 x
float64 y
================================================================================
MSG: vision_msgs/Pose2D
Point2D position
float64 theta
