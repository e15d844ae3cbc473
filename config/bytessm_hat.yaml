# ByteSSM, with the similarity of the HAT paper added to the overlap in its first round.
/**:
  ros__parameters:
    tracker:
      association: bytessm
      birth_score: 0.7
      camera_motion: false
      confirm_min_iou: 0.3
      duplicate_iou: 1.0
      instant_id_chance: 1.0
      max_lost_seconds: 1.5  # the paper's 30 frames, at DanceTrack's 20 Hz
      uncertainty_margin: 0.0
