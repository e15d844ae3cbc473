# The HAT paper's tracker: one assignment on its similarity, with no regard to motion.
/**:
  ros__parameters:
    tracker:
      association: appearance
      birth_score: 0.9
      camera_motion: false
      duplicate_iou: 1.0
      high_score: 0.7
      instant_id_chance: 0.0
      max_lost_seconds: 5.0  # the paper's 100 frames, at DanceTrack's 20 Hz
