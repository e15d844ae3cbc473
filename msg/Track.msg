# One tracked object. Pixels count from the image's top left corner, x right and y down.

uint8 TRACKED=1  # has a box in this image: detected in it, or carried there by optical flow
uint8 LOST=2     # has no box in this image; may come back
uint8 ENDED=3    # sent once; this ID never comes back

uint64 id                                # positive; Detection2D.id on ~/tracks is this as text
uint8 state
string class_id                          # the class name
float64 score                            # the detector's own, 0 to 1, when last seen
vision_msgs/BoundingBox2D box            # pixels; the last detection, moved on with the image since
vision_msgs/BoundingBox2D predicted_box  # pixels; expected at header.stamp (ENDED: a frame before)
float64 velocity_x                       # pixels per second, of the box centre against the background
float64 velocity_y                       # pixels per second
# Those three are zero once the track has been unseen for longer than tracker.max_lost_seconds.
float64 age                              # seconds since first seen
float64 time_since_seen                  # seconds since the image of the last detection

# The rest needs depth or the floor, and is along the axes of TrackArray.position_frame_id. Without
# has_position it is all zero and means nothing. While nothing is measured, it is a prediction for 1 s.
bool has_position
geometry_msgs/Point position             # metres; of the box centre, on the surface that the camera sees
float64[9] position_covariance           # square metres; 3 x 3, row by row
geometry_msgs/Vector3 velocity           # metres per second, relative to that frame
float64[9] velocity_covariance           # square metres per square second; 3 x 3, row by row
float64 time_since_depth                 # seconds; 0 if depth was measured in this frame
