# Something that happened to an ID. Events come in order, before that frame's track_states.

uint8 BORN=1      # a new ID
uint8 RETURNED=2  # a lost ID was known again by its appearance
uint8 RENAMED=3   # the object in view that had previous_id has id from now on
uint8 ENDED=4     # this ID never comes back

std_msgs/Header header  # of the frame in which it shows first
uint8 kind
uint64 id
uint64 previous_id      # only with RENAMED
string class_id
# RETURNED: appearance, other_camera (an ID that is new to this camera)
# RENAMED:  merged (a young track was a lost one, and previous_id ends), corrected (previous_id had
#           passed to this object, and is lost now), exchanged (two tracks had swapped; one event each)
# ENDED:    expired, merged, evicted (too many tracks), time_went_back, reset
string reason
